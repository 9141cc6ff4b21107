# The manual's Markdown as the body of a man page. A table becomes a list.

function replace(text, old, new,    done, at) {
	while ((at = index(text, old))) {
		done = done substr(text, 1, at - 1) new
		text = substr(text, at + length(old))
	}
	return done text
}

function literal(text) {
	text = replace(text, "\\", "\\e")
	text = replace(text, "-", "\\-")
	text = replace(text, "'", "\\(aq")
	text = replace(text, "^", "\\(ha")
	text = replace(text, "~", "\\(ti")
	text = replace(text, "…", "...")
	return text ~ /^\./ ? "\\&" text : text
}

# Sets what stands between each pair of marks in bold.
function embolden(text, mark,    parts, count, i) {
	count = split(text, parts, mark)
	text = parts[1]
	for (i = 2; i <= count; i++)
		text = text (i % 2 ? "\\fR" : "\\fB") parts[i]
	return text
}

# A link keeps its words, and names its page.
function unlink(text,    link, page, done) {
	while (match(text, /\[([^][]|\[\])+\]\([^)]+\)/)) {
		link = substr(text, RSTART + 1, RLENGTH - 2)
		done = done substr(text, 1, RSTART - 1)
		text = substr(text, RSTART + RLENGTH)
		page = substr(link, index(link, "](") + 2)
		sub(/#.*/, "", page)
		done = done substr(link, 1, index(link, "](") - 1) (page ? " (" page ")" : "")
	}
	return done text
}

function prose(text) {
	return embolden(embolden(literal(unlink(text)), "`"), "[*][*]")
}

function end_block() {
	if (block == "text")
		print prose(paragraph)
	if (block == "code")
		print ".EE\n.RE"
	block = paragraph = ""
}

function code(line) {
	if (block != "code") {
		end_block()
		print ".PP\n.RS 4\n.EX"
	}
	block = "code"
	fresh = 0
	print literal(line)
}

# The first cell is the tag, the last the text, and the others follow by name.
function row(    cells, count, i) {
	gsub(/\\\|/, "\001")
	count = split($0, cells, / *\| */) - 1
	for (i = 2; i <= count; i++)
		cells[i] = prose(replace(cells[i], "\001", "|"))
	if (block != "table") {
		end_block()
		block = "table"
		for (i = 2; i <= count; i++)
			headings[i] = cells[i]
		return
	}
	print ".TP\n" cells[2] "\n" cells[count]
	for (i = 3; i < count; i++)
		if (cells[i] != "")
			print ".br\n" headings[i] ": " cells[i]
}

/^```/ { fenced = !fenced; end_block(); next }
fenced { code($0); next }
/^    / && block != "text" { code(substr($0, 5)); next }
/^$/ || /^# / { end_block(); next }
/^## [^`]/ { end_block(); print ".SH " literal(toupper(substr($0, 4))); fresh = 1; next }
/^##/ { end_block(); sub(/^#+ /, ""); print ".SS " literal(replace($0, "`", "")); fresh = 1; next }
/^\|---/ { next }
/^\|/ { row(); fresh = 0; next }
/^- / { end_block(); print ".IP \\(bu 2"; block = "text"; paragraph = substr($0, 3); next }
block == "text" { sub(/^ +/, ""); paragraph = paragraph " " $0; next }
{ end_block(); if (!fresh) print ".PP"; fresh = 0; block = "text"; paragraph = $0 }
END { end_block() }
