/* Reads a plain CSV with a header on standard input, and prints a row of answers for each row.

   Plain means commas, full stops in numbers, UTF-8, and dates such as 2024-01-31 14:00:00. Columns
   are found by name. A series must be in time order. This program is for a desktop, and uses a heap. */

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flat.h"

typedef enum { NUMBER, CATEGORY, DATE, MEASURED } kind;

typedef struct {
    const char *name, *other_name;
    kind kind;
    int first, width; /* its values among the inputs */
    int ahead;        /* where its future values go, or -1 */
    const char *const *levels;
    const double *numbers; /* each level's code, or each date cycle's days */
    int count;
} column;

$tables

enum { COLUMNS = sizeof COLUMN / sizeof *COLUMN };

static void fail(const char *format, const char *name, const char *cell)
{
    fprintf(stderr, format, name, cell);
    exit(2);
}

static void *grown(void *block, size_t bytes)
{
    if (!(block = realloc(block, bytes ? bytes : 1))) fail("Out of memory.%s%s\n", "", "");
    return block;
}

static char *all_input(void)
{
    size_t size = 0, room = 1 << 16;
    char *text = grown(NULL, room);
    while ((size += fread(text + size, 1, room - size - 1, stdin)) == room - 1)
        text = grown(text, room *= 2);
    text[size] = '\0';
    return text;
}

/* Cuts the next field out of the text, without its quotes and padding. */
static char *next_field(char **text, int *ends_row)
{
    char *from = *text, *field = from, *to = from;
    while (*from == ' ') ++from;
    for (int quoted = *from == '"' && ++from; *from && (quoted || (*from != ',' && *from != '\n')); ++from) {
        if (quoted && *from == '"' && from[1] != '"') quoted = 0;
        else *to++ = *(from += quoted && *from == '"');
    }
    *ends_row = *from != ',';
    *text = from + (*from != '\0');
    while (to > field && isspace((unsigned char)to[-1])) --to;
    *to = '\0';
    while (*field == ' ') ++field;
    return field;
}

static int is_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return *text && !*end && !strpbrk(text, "xXiInN");
}

/* As in Layerbook, 1 is 1.0, and case does not count. */
static int same(const char *a, const char *b)
{
    double x, y;
    if (is_number(a, &x) && is_number(b, &y)) return x == y;
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) ++a, ++b;
    return !*a && !*b;
}

static int is_among(const char *cell, const char *const *markers)
{
    while (*markers && !same(cell, *markers)) ++markers;
    return *markers != NULL;
}

static double days_since_1970(const char *name, const char *cell)
{
    int year = 1970, month = 1, day = 1, hour = 0, minute = 0;
    double second = 0.0;
    const int found = strcspn(cell, ":") <= 2 /* a time of day alone */
        ? sscanf(cell, "%2d:%2d:%lf", &hour, &minute, &second)
        : sscanf(cell, "%4d-%2d-%2d%*[ T]%2d:%2d:%lf", &year, &month, &day, &hour, &minute, &second);
    if (found < 2 || year < 1000 || month < 1 || month > 12)
        fail("In '%s', '%s' is no date such as 2024-01-31.\n", name, cell);
    /* Counted from March, a year ends with its leap day. */
    const int y = year - (month < 3), m = (month + 9) % 12;
    const int days = 365 * y + y / 4 - y / 100 + y / 400 + (153 * m + 2) / 5 + day - 719469;
    return days + (hour * 3600 + minute * 60 + second) / 86400.0;
}

static void read_cell(const column *own, const char *cell, double *values)
{
    if (own->kind == CATEGORY) {
        *values = is_among(cell, NO_CATEGORY) ? -2.0 : -1.0;
        for (int i = 0; i < own->count; ++i)
            if (same(cell, own->levels[i])) *values = own->numbers[i];
    } else if (is_among(cell, NO_NUMBER)) {
        for (int i = 0; i < own->width; ++i) values[i] = (double)NAN;
    } else if (own->kind == DATE) {
        values[0] = days_since_1970(own->name, cell);
        for (int i = 0; i < own->count; ++i) {
            values[1 + 2 * i] = sin(6.283185307179586 * values[0] / own->numbers[i]);
            values[2 + 2 * i] = cos(6.283185307179586 * values[0] / own->numbers[i]);
        }
    } else if (!is_number(cell, values)) {
        fail("In '%s', '%s' is no plain number.\n", own->name, cell);
    }
}

/* Finds each column's place in the header, and gives the recording column's, or -1. */
static int read_header(char **text, int *places)
{
    int recording = -1;
    for (int c = 0; c < COLUMNS; ++c) places[c] = -1;
    for (int place = 0, last = 0; !last; ++place) {
        const char *name = next_field(text, &last);
        for (int c = 0; c < COLUMNS; ++c)
            if (!strcmp(name, COLUMN[c].name) || (places[c] < 0 && !strcmp(name, COLUMN[c].other_name)))
                places[c] = place;
        if (*RECORDING && !strcmp(name, RECORDING)) recording = place;
    }
    for (int c = 0; c < COLUMNS; ++c)
        if (places[c] < 0 && COLUMN[c].kind != MEASURED)
            fail("The header lacks the column '%s'.%s\n", COLUMN[c].name, "");
    return recording;
}

static void print_row(const double *out)
{
    if (HORIZON && out[OUTPUTS - 1] == 0.0) { /* too few steps for a forecast */
        printf("%s", OUTPUTS > 2 ? "" : "\"\"");
        for (int i = 2; i < OUTPUTS; ++i) putchar(',');
    } else {
        if (*CLASSES[0]) printf("%s", CLASSES[(int)out[0]]);
        else printf("%.10g", out[0]);
        for (int i = 1; i < OUTPUTS - (HORIZON > 0); ++i) printf(",%.10g", out[i]);
    }
    putchar('\n');
}

/* One recording, from a fresh state. */
static void answer(double *rows, size_t count)
{
    static flat_state state;
    static double out[OUTPUTS];
    flat_reset(&state);
    for (size_t r = 0; r < count; ++r) {
        double *in = rows + r * INPUTS;
        if (WARMUP >= 0) in[INPUTS - 1] = (double)r < WARMUP;
        for (const column *own = COLUMN; own < COLUMN + COLUMNS; ++own)
            for (int i = 0; own->ahead >= 0 && i < HORIZON * own->width; ++i) {
                const size_t later = r + 1 + (size_t)(i / own->width);
                in[own->ahead + i] = later < count ? rows[later * INPUTS + (size_t)(own->first + i % own->width)]
                                   : own->kind == CATEGORY ? -2.0 : (double)NAN;
            }
        flat_step(&state, in, out);
        if (!ONE_ANSWER_A_RECORDING) print_row(out);
    }
    for (size_t r = 0; ONE_ANSWER_A_RECORDING && r < count; ++r) print_row(out);
}

int main(void)
{
    static int places[COLUMNS];
    char *const whole = all_input(), *text = whole + 3 * !strncmp(whole, "\357\273\277", 3);
    const int recording_place = read_header(&text, places);
    const char *recording = "";
    double *rows = NULL;
    size_t count = 0, room = 0, first = 0;

    for (size_t i = 0; i < sizeof HEADER / sizeof *HEADER; ++i) printf("%s", HEADER[i]);
    putchar('\n');
    while (*(text += strspn(text, "\r\n"))) {
        if (count == room) rows = grown(rows, (room = 2 * room + 64) * INPUTS * sizeof *rows);
        double *const row = rows + count * INPUTS;
        for (int c = 0; c < COLUMNS; ++c) read_cell(&COLUMN[c], "", row + COLUMN[c].first);
        for (int place = 0, last = 0; !last; ++place) {
            const char *cell = next_field(&text, &last);
            for (int c = 0; c < COLUMNS; ++c)
                if (places[c] == place) read_cell(&COLUMN[c], cell, row + COLUMN[c].first);
            if (place == recording_place && strcmp(cell, recording)) {
                answer(rows + first * INPUTS, count - first);
                recording = cell, first = count;
            }
        }
        ++count;
    }
    if (count) answer(rows + first * INPUTS, count - first);
    free(rows);
    free(whole);
    return 0;
}
