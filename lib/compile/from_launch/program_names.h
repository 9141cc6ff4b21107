/*
 * This module recognizes the servers, routers and benchmark clients that aisim
 * knows, by the words of a command or by a container's image.
 */
#ifndef COMPILE_FROM_LAUNCH_PROGRAM_NAMES_H
#define COMPILE_FROM_LAUNCH_PROGRAM_NAMES_H

#include "compile/launch/flags.h"

/*
 * Returns the program whose longest name starts at this word of a list, or
 * NULL. It sets *arguments to the word after that name.
 */
const struct program *program_named(const struct word *word,
				    const struct word **arguments);

/*
 * Returns the program that an image runs when it is given only arguments, or
 * NULL. The image may be a copy in any registry, and have any tag.
 */
const struct program *program_of_image(const char *image);

#endif
