/*
 * The agent's way to Hyperscan's compiler. Usage: compile block|stream
 * It reads lines of an id, a space and a pattern, and writes the database for this machine.
 */
#include <hs/hs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter.h"

static const char *patterns[HF_TERMS_MAX];
static unsigned ids[HF_TERMS_MAX], flags[HF_TERMS_MAX];

static int fail(const char *message, const char *pattern)
{
    fprintf(stderr, "%s%s%s\n", message, *pattern ? "\n" : "", pattern);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "block") != 0 && strcmp(argv[1], "stream") != 0))
        return fail("usage: compile block|stream", "");

    unsigned count = 0;
    size_t size;
    for (char *line = NULL, *rest; getline(&line, &size, stdin) > 0; line = NULL) {
        line[strcspn(line, "\n")] = '\0';
        if (count == HF_TERMS_MAX)
            return fail("too many patterns", "");
        ids[count] = (unsigned)strtoul(line, &rest, 10);
        if (rest == line || *rest != ' ')
            return fail("a line has no id", line);
        flags[count] = HS_FLAG_SINGLEMATCH;
        patterns[count++] = rest + 1;
    }

    hs_database_t *database;
    hs_compile_error_t *error;
    char *bytes;
    if (hs_compile_multi(patterns, flags, ids, count, *argv[1] == 'b' ? HS_MODE_BLOCK : HS_MODE_STREAM, NULL, &database, &error))
        return fail(error->message, error->expression >= 0 ? patterns[error->expression] : "");
    if (hs_serialize_database(database, &bytes, &size) || fwrite(bytes, 1, size, stdout) != size || fflush(stdout))
        return fail("the database was not written", "");
    return EXIT_SUCCESS;
}
