/* Lines of a text file as editors and shells save it: any line end, UTF-8 or UTF-16, with a BOM. */
#ifndef JM_CLI_LOGS_LINES_H
#define JM_CLI_LOGS_LINES_H

#include "base/text.h"

#include <iconv.h>
#include <stdio.h>

enum { JM_LONGEST_LINE = 1 << 20 };

/*
 * Input may have no end, so it is refused after this many lines or bytes in a row that were of no
 * use. Either takes about a second to read, and is far more than a logger's preamble.
 */
enum { JM_MOST_UNUSED_LINES = 1000000, JM_MOST_UNUSED_MIB = 64 };

struct jm_lines {
    const char *path; /* borrowed; "-" is the standard input */
    FILE *file;
    double size, taken; /* in bytes; the size is 0 if unknown */
    bool is_utf16;
    iconv_t decoder;
    char held[4]; /* the first bytes of a UTF-16 character whose others are yet to be read */
    size_t held_length;
    struct jm_text ahead; /* read and decoded, from `next` on */
    size_t next;
    bool at_end;
    bool is_view; /* of a file that goes on, so that the last line is not whole */
    struct jm_text line;
    size_t number;
    bool complete;        /* the line had an end */
    size_t number_at_use; /* these two are as at the last jm_lines_note_use() */
    double taken_at_use;
};

/* Close it also when this fails. The file's first 256 KiB are then in `ahead`. */
int jm_lines_open(struct jm_lines *lines, const char *path);

/* The same for a file that is open already, which it takes over. */
int jm_lines_take(struct jm_lines *lines, FILE *file, const char *path);

/* 1 with the next line in `line`, 0 at the end, or an error. */
int jm_lines_next(struct jm_lines *lines);

/*
 * Fills `view` with the whole lines that have been read ahead, to be read without taking them. It
 * lasts until `lines` is next used. Free only its `line`.
 */
int jm_lines_peek(struct jm_lines *lines, struct jm_lines *view);

/* Says that the lines so far have given something new. */
void jm_lines_note_use(struct jm_lines *lines);

/*
 * Puts the whole of the file into `ahead`, if no line has been taken. -EFBIG, with no message, if
 * it has more than `most_bytes`.
 */
int jm_lines_read_all(struct jm_lines *lines, double most_bytes);

void jm_lines_close(struct jm_lines *lines);

/* Records "PATH, line N: ...", without the line if that is 0. Returns -EINVAL. */
int jm_fail_in(const char *path, size_t line, const char *format, ...) JM_PRINTF(3);

#endif
