/*
 * This is an intrusive, circular, doubly linked list. An object joins a list
 * through a struct link that it embeds, and CONTAINER_OF() in number.h leads
 * back to the object. Nothing is allocated or freed.
 */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/*
 * A link is either an object's place in a list, or the head that stands for the
 * list itself. A head needs list_init(), and must not move afterwards. A link
 * of all zeros is in no list.
 */
struct link {
	struct link *previous, *next;
};

/*
 * Declares cursor, and points it at each link from first to last. The loop's
 * body must not remove the link that cursor points at.
 */
// NOLINTBEGIN(bugprone-macro-parentheses): the cursor is declared
#define list_for_each(cursor, head)                                  \
	for (struct link *cursor = (head)->next; (cursor) != (head); \
	     (cursor) = (cursor)->next)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes head an empty list. */
static inline void list_init(struct link *head)
{
	head->previous = head->next = head;
}

static inline bool list_empty(const struct link *head)
{
	return head->next == head;
}

/* Returns whether the link is in a list, or is an initialised head. */
static inline bool list_linked(const struct link *link)
{
	return link->next != NULL;
}

/*
 * Adds a link that is in no list at the end. If head is an ordinary link, the
 * new one goes just before it.
 */
static inline void list_append(struct link *head, struct link *link)
{
	link->previous = head->previous;
	link->next = head;
	head->previous->next = link;
	head->previous = link;
}

/* Adds a link that is in no list at the front. */
static inline void list_prepend(struct link *head, struct link *link)
{
	list_append(head->next, link);
}

/* Removes a link from its list. It must be in one. */
static inline void list_remove(struct link *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	link->previous = link->next = NULL;
}

/* Removes and returns the first link, or returns NULL if there is none. */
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
