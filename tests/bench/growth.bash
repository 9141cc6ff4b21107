# Times the rows that set a larger job of ours against a smaller or plainer one.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

growth_line() {
	judge "$3 <= $4"
	line '%-28s %8s %8s %7s %7s  %s' 'Cost, in CPU ms|without|with|ratio|at most|' \
		"$name" "$(rounded "$1")" "$(rounded "$2")" "$(rounded "$3")" "$4" "$verdict"
}

compare() {
	local before after

	split "${@:2}"
	take_turns pipeline_ms "${before[@]}" -- pipeline_ms "${after[@]}"
	growth_line "$first" "$second" "$ratio" "$1"
}

growth() {
	local before after

	split "${@:2}"
	compare "$1" "${before[@]}" -- "${before[@]}" "${after[@]}"
}

# A launcher that adds the program's peak memory to the file $input.kib.
weigh() {
	command time -f "$1 %M" -a -o "$input.kib" "aisim-$1" "${@:2}"
}

# weighed_ms FILE JOB...
# shellcheck disable=SC2034 # aisim reads launcher
weighed_ms() {
	local input=$1 launcher=weigh

	cpu_ms "${@:2}" "$input"
	check_all_served
}

# Prints the MiB of the program whose peak grew most: on the small input, and on the large.
memory_growth() {
	awk '$2 > peak[FILENAME, $1] { peak[FILENAME, $1] = $2; programs[$1] }
	END {
		for (program in programs) {
			small = peak["small.kib", program]
			large = peak["large.kib", program]
			if (large / small > worst) {
				worst = large / small
				figures = small / 1024 " " large / 1024
			}
		}
		print figures
	}' small.kib large.kib
}

tenfold() {
	local size=$1 most=$2 before after small_mib large_mib

	split "${@:3}"
	"${before[@]}" "$size" >small
	"${before[@]}" $((10 * size)) >large
	rm -f small.kib large.kib
	take_turns weighed_ms small "${after[@]}" -- weighed_ms large "${after[@]}"
	read -r small_mib large_mib < <(memory_growth)
	judge "$ratio <= 12 && $large_mib / $small_mib <= $most"
	line '%-28s %8s %8s %7s %7s %7s %7s %7s  %s' \
		'Ten times, at most 12|CPU ms|tenfold|ratio|MiB|tenfold|ratio|at most|' \
		"$name" "$(rounded "$first")" "$(rounded "$second")" "$(rounded "$ratio")" \
		"$(rounded "$small_mib")" "$(rounded "$large_mib")" "$(rounded "$large_mib / $small_mib")" \
		"$most" "$verdict"
}
