#include "compile/shell/arithmetic.h"

#include "base/text.h"

enum {
	DEPTH_MAX = 64
};

#define NO_VALUE INT64_MIN

/* The operators, with each before any that is its start. */
static const struct operation {
	const char *sign;
	int binding; /* the higher, the tighter */
} operations[] = {
	{ "==", 1 }, { "!=", 1 }, { "<=", 2 }, { ">=", 2 },
	{ "<", 2 },  { ">", 2 },  { "+", 3 },  { "-", 3 },
	{ "*", 4 },  { "/", 4 },  { "%", 4 },
};

struct calculator {
	const char *at;
	const struct scope *scope;
	int depth;
};

static int64_t in_range(int64_t value)
{
	return value >= INT32_MIN && value <= INT32_MAX ? value : NO_VALUE;
}

static int64_t apply(const char *sign, int64_t left, int64_t right)
{
	bool or_equal = sign[1] == '=' && left == right;

	if (left == NO_VALUE || right == NO_VALUE)
		return NO_VALUE;
	switch (*sign) {
	case '=':
		return left == right;
	case '!':
		return left != right;
	case '<':
		return left < right || or_equal;
	case '>':
		return left > right || or_equal;
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return right ? left / right : NO_VALUE;
	default:
		return right ? left % right : NO_VALUE;
	}
}

static bool accept(struct calculator *calculator, const char *sign)
{
	calculator->at += strspn(calculator->at, " \t\n");
	if (!starts_with(calculator->at, sign))
		return false;
	calculator->at += strlen(sign);
	return true;
}

static int64_t read_expression(struct calculator *calculator, int binding);

static int64_t read_operand(struct calculator *calculator)
{
	if (accept(calculator, "-"))
		return apply("-", 0, read_expression(calculator, 4));
	if (accept(calculator, "(")) {
		int64_t value = read_expression(calculator, 0);

		return accept(calculator, ")") ? value : NO_VALUE;
	}

	const char *at = calculator->at;
	size_t name = variable_name_length(at);
	size_t length = name ? name : strspn(at, "0123456789");
	struct word word = {
		.text = text_slice(calculator->scope->arena, at, length),
	};

	calculator->at += length;
	if (name)
		word = scope_value(calculator->scope, word.text);
	return in_range(word_integer(word, NO_VALUE));
}

/* Reads on while the operators bind more tightly than binding. */
static int64_t read_expression(struct calculator *calculator, int binding)
{
	const size_t count = sizeof(operations) / sizeof(*operations);

	if (calculator->depth == DEPTH_MAX)
		return NO_VALUE;
	calculator->depth++;

	int64_t value = read_operand(calculator);

	for (size_t i = 0; i < count && value != NO_VALUE;) {
		const struct operation *next = &operations[i++];

		if (next->binding <= binding || !accept(calculator, next->sign))
			continue;
		value = in_range(
			apply(next->sign, value,
			      read_expression(calculator, next->binding)));
		i = 0;
	}
	calculator->depth--;
	return value;
}

bool arithmetic_compute(const char *text, const struct scope *scope,
			int64_t *value)
{
	struct calculator calculator = { .at = text, .scope = scope };

	*value = read_expression(&calculator, 0);
	return *value != NO_VALUE &&
	       !calculator.at[strspn(calculator.at, " \t\n")];
}
