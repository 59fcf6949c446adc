/* --save: a folder with the bytes of each connection, and the POST bodies one to a line. */
#pragma once

#include "base/diag.h"
#include "base/str.h"

struct tl_saving {
    const char *folder; /* NULL if nothing is saved */
    int posts_fd;
    _Atomic int failure; /* the first errno */
};

/* Makes the folder. Returns 0, or -1 if it cannot be written or holds an earlier capture. */
int tl_saving_open(struct tl_saving *saving, const char *folder, struct tl_error *error);
/* Returns 0, or -1 if anything could not be saved. */
int tl_saving_close(struct tl_saving *saving, struct tl_error *error);

/* Returns the connection's name, which the caller frees. `*fd` is -1 if it has no file. */
char *tl_saving_start_connection(struct tl_saving *saving, int64_t number, int *fd);
void tl_saving_write(struct tl_saving *saving, int *fd, struct tl_str bytes);
void tl_saving_end_file(struct tl_saving *saving, int *fd);

void tl_saving_add_post(struct tl_saving *saving, struct tl_str body);
