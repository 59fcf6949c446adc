/* SQLite writes only to a named file, which is then copied so that `out` is whole or untouched. */
#include <errno.h>
#include <unistd.h>

#include "base/spill.h"
#include "sql/database.h"

void sql_save(struct sql_database *database, struct tl_buf *out)
{
    const char *folder = tl_temporary_folder();
    char *path = tl_format("%s%s/tl-sql.XXXXXX", *folder == '/' ? "" : "./", folder);
    int fd = mkstemp(path);
    if (fd < 0)
        tl_die(TL_EXIT_FAILED, "cannot make a file in %s: %s", folder, strerror(errno));
    sqlite3 *saved;
    int result = sqlite3_open_v2(path, &saved, SQLITE_OPEN_READWRITE, NULL);
    unlink(path); /* SQLite allows this for a database without a journal */
    if (result == SQLITE_OK)
        result = sqlite3_exec(saved, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL,
                              NULL, NULL);
    sqlite3_backup *backup =
        result == SQLITE_OK ? sqlite3_backup_init(saved, "main", database->handle, "main") : NULL;
    if (!backup || sqlite3_backup_step(backup, -1) != SQLITE_DONE) {
        sqlite3_backup_finish(backup);
        tl_die(TL_EXIT_FAILED, "cannot save the database through %s: %s", folder,
               sqlite3_errmsg(saved));
    }
    sqlite3_backup_finish(backup);
    sqlite3_close(saved);
    struct tl_input *copy = tl_input_from_fd(path, fd);
    for (struct tl_str bytes; (bytes = tl_input_peek(copy, 1)).n; tl_input_skip(copy, bytes.n)) {
        tl_buf_add(out, bytes);
        tl_buf_drain(out);
    }
    if (copy->failed)
        tl_die(TL_EXIT_FAILED, "cannot read %s: %s", path, copy->error.text);
    tl_input_close(copy);
    free(path);
}
