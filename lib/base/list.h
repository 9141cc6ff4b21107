/* A circular list of links that are members of their owners. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* A list's head needs list_init(). A link of all zeros is in no list. */
struct link {
	struct link *previous, *next;
};

/* The body must not remove the link that it is given. */
// NOLINTBEGIN(bugprone-macro-parentheses): the cursor is declared
#define list_for_each(cursor, head)                                  \
	for (struct link *cursor = (head)->next; (cursor) != (head); \
	     (cursor) = (cursor)->next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void list_init(struct link *head)
{
	head->previous = head->next = head;
}

static inline bool list_empty(const struct link *head)
{
	return head->next == head;
}

static inline bool list_linked(const struct link *link)
{
	return link->next != NULL;
}

static inline void list_append(struct link *head, struct link *link)
{
	link->previous = head->previous;
	link->next = head;
	head->previous->next = link;
	head->previous = link;
}

static inline void list_prepend(struct link *head, struct link *link)
{
	list_append(head->next, link);
}

static inline void list_remove(struct link *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	link->previous = link->next = NULL;
}

/* Takes out the first link, or returns NULL. */
static inline struct link *list_shift(struct link *head)
{
	struct link *first = head->next;

	if (first == head)
		return NULL;
	head->next = first->next;
	first->next->previous = head;
	first->previous = first->next = NULL;
	return first;
}

#endif
