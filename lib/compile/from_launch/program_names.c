#include "compile/from_launch/program_names.h"

#include <string.h>

#include "base/text.h"
#include "compile/launch/launcher.h"

/*
 * Returns how many words spell one name of a program, or 0 if they do not. The
 * first word may have a folder before it.
 */
static size_t name_words(const struct word *words, const char *name)
{
	for (size_t count = 0; words[count].text;
	     name = words_next(name, " ")) {
		const char *slash = count ? NULL : strrchr(words->text, '/');
		const char *text = slash ? slash + 1 : words[count].text;
		size_t length = strcspn(name, " |");

		if (length != strlen(text) || strncmp(text, name, length) != 0)
			break;
		count++;
		if (name[length] != ' ')
			return count;
	}
	return 0;
}

const struct program *program_named(const struct word *word,
				    const struct word **arguments)
{
	const struct program *found = NULL;

	*arguments = word;
	for (const struct program *const *each = launcher_programs(); *each;
	     each++) {
		for (const char *name = (*each)->name; *name;
		     name = words_next(name, "|")) {
			const struct word *end = word + name_words(word, name);

			if (end > *arguments) {
				found = *each;
				*arguments = end;
			}
		}
	}
	return found;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const struct program *program_of_image(const char *image)
{
	const char *name = last_part(image);
	size_t length = strcspn(name, ":@");

	for (enum backend backend = 0; backend < BACKENDS; backend++) {
		const struct launcher *launcher = launcher_of(backend);
		const char *own =
			last_part(launcher->image ? launcher->image : "");

		if (*own && strncmp(name, own, strlen(own)) == 0 &&
		    (length == strlen(own) || strchr("-.", name[strlen(own)])))
			return launcher->server;
	}
	return starts_with(name, "sgl-model-gateway") ? sglang_launcher.router
						      : NULL;
}
