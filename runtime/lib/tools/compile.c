/*
 * The agent's way to Hyperscan's compiler. Each database is given as a line of "block" or "stream", a line
 * for each pattern, and an empty line. Patterns are numbered from 0. For each database this writes its size
 * in 4 bytes and then itself, or a size of 0 and a complaint.
 */
#include <hs/hs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter.h"

static char *patterns[HF_SIGNATURES_MAX];
static unsigned ids[HF_SIGNATURES_MAX], flags[HF_SIGNATURES_MAX];

/* NULL for an empty line, and at the end. */
static char *read_line(void)
{
    char *line = NULL;
    size_t room;
    if (getline(&line, &room, stdin) > 1) {
        line[strcspn(line, "\n")] = '\0';
        return line;
    }
    free(line);
    return NULL;
}

static bool write_database(unsigned mode, unsigned count)
{
    hs_database_t *database = NULL;
    hs_compile_error_t *error = NULL;
    char *bytes = NULL;
    size_t size = 0;
    if (hs_compile_multi((const char *const *)patterns, flags, ids, count, mode, NULL, &database, &error))
        fprintf(stderr, "%s: %.200s\n", error->message, error->expression >= 0 ? patterns[error->expression] : "");
    else if (hs_serialize_database(database, &bytes, &size))
        return false;
    uint32_t length = (uint32_t)size;
    bool written = fwrite(&length, sizeof length, 1, stdout) == 1 && (!size || fwrite(bytes, size, 1, stdout) == 1);
    free(bytes);
    hs_free_database(database);
    hs_free_compile_error(error);
    return written;
}

int main(void)
{
    for (char *mode; (mode = read_line()); free(mode)) {
        unsigned count = 0;
        for (char *pattern; (pattern = read_line()); count++) {
            if (count == HF_SIGNATURES_MAX)
                return fputs("too many patterns\n", stderr), EXIT_FAILURE;
            patterns[count] = pattern;
            ids[count] = count;
            flags[count] = HS_FLAG_SINGLEMATCH;
        }
        if (!write_database(strcmp(mode, "stream") == 0 ? HS_MODE_STREAM : HS_MODE_BLOCK, count))
            return EXIT_FAILURE;
        while (count)
            free(patterns[--count]);
    }
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
