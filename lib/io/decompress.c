#include "io/decompress.h"

#include <errno.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/number.h"
#include "base/text.h"

enum {
	CHUNK_BYTES = 1 << 16,
	FIRST_BYTES = 1 << 12, /* many files are opened only for a first line */
	MAGIC_BYTES = 4,
	LAYERS_MAX = 2, /* a compression, and a text encoding inside it */
	ZSTD_WINDOW_MAX_MIB = 128 /* libzstd's default */
};

/* A layer is one decoding step, fed by the file or the layer below. */
struct layer {
	const struct codec *codec;
	union {
		ZSTD_DStream *zstd;
		z_stream gzip;
		iconv_t unicode;
	};
	struct buffer coded; /* input that has been read */
	size_t consumed;     /* how much of that input has been decoded */
	bool unfinished;     /* the input must not end here, inside a frame */
};

/* A file's first bytes, in which '?' is any byte, and '*' any but NUL. */
typedef char magic_pattern[MAGIC_BYTES + 1];

struct codec {
	const char *name;
	magic_pattern magic;
	bool (*open)(struct layer *layer);

	/* Decodes some of layer->coded, and appends up to CHUNK_BYTES. */
	bool (*step)(struct layer *layer, struct buffer *into,
		     struct error *error);
	void (*close)(struct layer *layer);
};

struct decompressor {
	int descriptor;
	bool started, ended;
	struct layer layers[LAYERS_MAX];
	size_t depth;
};

static bool refuse_damage(const struct layer *layer, const char *damage,
			  struct error *error)
{
	error_set(error, "damaged %s data: %s", layer->codec->name, damage);
	return error_hint(error, "copy the file again, or pipe it in unpacked");
}

static bool open_zstd(struct layer *layer)
{
	layer->zstd = ZSTD_createDStream();
	return layer->zstd;
}

static bool step_zstd(struct layer *layer, struct buffer *into,
		      struct error *error)
{
	ZSTD_inBuffer from = { layer->coded.data, layer->coded.length,
			       layer->consumed };
	ZSTD_outBuffer to = { buffer_room(into, CHUNK_BYTES), CHUNK_BYTES, 0 };
	size_t left = ZSTD_decompressStream(layer->zstd, &to, &from);

	if (ZSTD_getErrorCode(left) ==
	    ZSTD_error_frameParameter_windowTooLarge) {
		error_limit(error, "the zstd window is over %d MiB",
			    ZSTD_WINDOW_MAX_MIB);
		return error_hint(error, "unpack it with the --long that "
					 "packed it, as in zstd -d --long=30");
	}
	if (ZSTD_isError(left))
		return refuse_damage(layer, ZSTD_getErrorName(left), error);
	if (to.pos || from.pos > layer->consumed)
		layer->unfinished = left != 0;
	layer->consumed = from.pos;
	into->length += to.pos;
	return true;
}

static void close_zstd(struct layer *layer)
{
	ZSTD_freeDStream(layer->zstd);
}

static bool open_gzip(struct layer *layer)
{
	const int gzip_header = 16;

	layer->gzip = (z_stream){ 0 };
	return inflateInit2(&layer->gzip, MAX_WBITS + gzip_header) == Z_OK;
}

static bool step_gzip(struct layer *layer, struct buffer *into,
		      struct error *error)
{
	z_stream *gzip = &layer->gzip;

	gzip->next_in = (Bytef *)layer->coded.data + layer->consumed;
	gzip->avail_in = (uInt)(layer->coded.length - layer->consumed);
	gzip->next_out = (Bytef *)buffer_room(into, CHUNK_BYTES);
	gzip->avail_out = CHUNK_BYTES;

	int status = inflate(gzip, Z_NO_FLUSH);

	if (status == Z_BUF_ERROR) /* it needs more input */
		return true;
	if (status != Z_OK && status != Z_STREAM_END)
		return refuse_damage(
			layer, gzip->msg ? gzip->msg : zError(status), error);
	layer->unfinished = status != Z_STREAM_END;
	layer->consumed = layer->coded.length - gzip->avail_in;
	into->length += CHUNK_BYTES - gzip->avail_out;
	if (status == Z_STREAM_END) /* cat may have joined another to it */
		inflateReset(gzip);
	return true;
}

static void close_gzip(struct layer *layer)
{
	inflateEnd(&layer->gzip);
}

static bool open_unicode(struct layer *layer)
{
	layer->unicode = iconv_open("UTF-8", layer->codec->name);
	return (intptr_t)layer->unicode != -1;
}

static bool step_unicode(struct layer *layer, struct buffer *into,
			 struct error *error)
{
	char *from = layer->coded.data + layer->consumed;
	size_t left = layer->coded.length - layer->consumed;
	char *to = buffer_room(into, CHUNK_BYTES);
	size_t room = CHUNK_BYTES;
	bool stopped =
		iconv(layer->unicode, &from, &left, &to, &room) == (size_t)-1;

	layer->consumed = layer->coded.length - left;
	into->length += CHUNK_BYTES - room;
	if (stopped && errno == EILSEQ)
		return refuse_damage(layer, "not a character", error);
	return true;
}

static void close_unicode(struct layer *layer)
{
	iconv_close(layer->unicode);
}

#define UNICODE open_unicode, step_unicode, close_unicode

static const struct codec codecs[] = {
	{ "zstd", "\x28\xb5\x2f\xfd", open_zstd, step_zstd, close_zstd },
	/* The skippable frame with which pzstd starts. */
	{ "zstd", "\x50\x2a\x4d\x18", open_zstd, step_zstd, close_zstd },
	{ "gzip", "\x1f\x8b??", open_gzip, step_gzip, close_gzip },
	{ "UTF-32LE", "\xff\xfe\0\0", UNICODE },
	{ "UTF-32BE", "\0\0\xfe\xff", UNICODE },
	{ "UTF-16LE", "\xff\xfe??", UNICODE },
	{ "UTF-16BE", "\xfe\xff??", UNICODE },
};

/* Files that people pass by mistake, or that would read as garbage. */
static const struct {
	magic_pattern magic;
	const char *what, *cure;
} unreadable_kinds[] = {
	{ "*\0*\0", "UTF-16 without a byte order mark",
	  "convert it: iconv -f UTF-16LE -t UTF-8" },
	{ "\0*\0*", "UTF-16 without a byte order mark",
	  "convert it: iconv -f UTF-16BE -t UTF-8" },
	{ "PK\3\4", "a zip archive or a workbook, not text",
	  "unzip it, or save the sheet as CSV" },
	{ "\3757zX", "packed with xz, not text", "unpack it with unxz" },
	{ "BZh?", "packed with bzip2, not text", "unpack it with bunzip2" },
	{ "PAR1", "Parquet, not text",
	  "pipe it in: duckdb -csv -c \"FROM 'FILE.parquet'\" | ..." },
};

static bool byte_matches(char pattern, char byte)
{
	if (pattern == '*')
		return byte != '\0';
	return pattern == '?' || pattern == byte;
}

static bool has_magic(const struct buffer *head, const char *magic)
{
	if (head->length < MAGIC_BYTES)
		return false;
	for (size_t i = 0; i < MAGIC_BYTES; i++)
		if (!byte_matches(magic[i], head->data[i]))
			return false;
	return true;
}

static const struct codec *find_codec(const struct buffer *head)
{
	for (size_t i = 0; i < COUNT_OF(codecs); i++)
		if (has_magic(head, codecs[i].magic))
			return &codecs[i];
	return NULL;
}

static bool check_readable(const struct buffer *head, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(unreadable_kinds); i++) {
		if (has_magic(head, unreadable_kinds[i].magic)) {
			error_set(error, "the file is %s",
				  unreadable_kinds[i].what);
			return error_hint(error, "%s",
					  unreadable_kinds[i].cure);
		}
	}
	return true;
}

struct decompressor *decompressor_new(int descriptor)
{
	struct decompressor *decoder = xcalloc(1, sizeof(*decoder));

	decoder->descriptor = descriptor;
	return decoder;
}

void decompressor_free(struct decompressor *decoder)
{
	while (decoder->depth) {
		struct layer *layer = &decoder->layers[--decoder->depth];

		layer->codec->close(layer);
		buffer_release(&layer->coded);
	}
	close(decoder->descriptor);
	free(decoder);
}

static enum read_result read_file(struct decompressor *decoder,
				  struct buffer *into, struct error *error)
{
	size_t wanted = decoder->started ? CHUNK_BYTES : FIRST_BYTES;
	ssize_t size;

	if (decoder->ended)
		return READ_END;
	do
		size = read(decoder->descriptor, buffer_room(into, wanted),
			    wanted);
	while (size < 0 && errno == EINTR);
	if (size < 0) {
		error_fail(error, "cannot read: %s", strerror(errno));
		return READ_FAILED;
	}
	into->length += (size_t)size;
	decoder->ended = !size;
	return size ? READ_OK : READ_END;
}

static void keep_unconsumed(struct layer *layer)
{
	layer->coded.length -= layer->consumed;
	memmove(layer->coded.data, layer->coded.data + layer->consumed,
		layer->coded.length);
	layer->consumed = 0;
}

/* Appends the next piece of what the lowest depth layers make of the file. */
static enum read_result read_through(struct decompressor *decoder, size_t depth,
				     struct buffer *into, struct error *error)
{
	if (!depth)
		return read_file(decoder, into, error);

	struct layer *layer = &decoder->layers[depth - 1];
	size_t length = into->length;
	size_t consumed = layer->consumed;

	if (!layer->codec->step(layer, into, error))
		return READ_FAILED;
	if (into->length > length || layer->consumed > consumed)
		return READ_OK;
	keep_unconsumed(layer);

	enum read_result result =
		read_through(decoder, depth - 1, &layer->coded, error);

	if (result != READ_END || (!layer->unfinished && !layer->coded.length))
		return result;
	error_set(error, "the %s data is cut short", layer->codec->name);
	error_hint(error, "copy or pack the file again");
	return READ_FAILED;
}

/* The new layer takes over head, the bytes that were read to recognise it. */
static bool add_layer(struct decompressor *decoder, const struct codec *codec,
		      struct buffer *head, struct error *error)
{
	struct layer *layer = &decoder->layers[decoder->depth];

	if (decoder->depth == LAYERS_MAX) {
		error_limit(error, "the file is packed over and over");
		return error_hint(error, "unpack it first");
	}
	*layer = (struct layer){ .codec = codec, .coded = *head };
	if (!codec->open(layer))
		return error_fail(error, "cannot decode %s here", codec->name);
	decoder->depth++;
	*head = (struct buffer){ 0 };
	return true;
}

/* Adds layers until what comes through them starts as plain text. */
static bool find_layers(struct decompressor *decoder, struct buffer *head,
			struct error *error)
{
	for (;;) {
		enum read_result result = READ_OK;

		while (result == READ_OK && head->length < MAGIC_BYTES)
			result = read_through(decoder, decoder->depth, head,
					      error);
		if (result == READ_FAILED)
			return false;

		const struct codec *codec = find_codec(head);

		if (!codec)
			return check_readable(head, error);
		if (!add_layer(decoder, codec, head, error))
			return false;
	}
}

enum read_result decompressor_read(struct decompressor *decoder,
				   struct buffer *text, struct error *error)
{
	if (decoder->started)
		return read_through(decoder, decoder->depth, text, error);

	struct buffer head = { 0 };
	bool ok = find_layers(decoder, &head, error);
	size_t mark = byte_order_mark_length(buffer_string(&head));

	decoder->started = true;
	buffer_add(text, head.data + mark, head.length - mark);
	buffer_release(&head);
	return ok ? READ_OK : READ_FAILED;
}
