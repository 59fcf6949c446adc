/* What the forms of an Ascend rank share: ascend_folder.c, and hccl.c for its operators. */
#pragma once

#include "format.h"
#include "training/rank.h"

#define ASCEND_OPERATORS_FILE "communication.json"

/* As tl_format.place, for a file that may be part of an Ascend profile. */
void ascend_place(struct tl_str head, const char *path, struct tl_placement *placement);
/* As tl_format.explain and .is_side_file. */
const char *ascend_explain(const char *path);
bool ascend_is_side_file(const char *path);
/* The file in the folder of `path` whose name starts so, or NULL. The caller frees it. */
char *ascend_file_beside(const char *path, const char *name);
/* Takes the rank, unless it is known, and the groups from the files above `path`. */
void ascend_read_side_files(struct rank *rank, const char *path);
/* `json` is a parallel_group_info object, padded. */
void ascend_read_groups(struct rank *rank, struct tl_str json);

#define ASCEND_NO_RANK INT64_C(4294967295)

/* Whom an operator's notify sub-tasks name, within its group. Zero is no sub-task. */
struct ascend_ends {
    int64_t own, other;
    bool seen, disagree;
};
void ascend_ends_add(struct ascend_ends *ends, int64_t own, int64_t other);

/* Fills in the role, group, peer and key of a call that has its name. `group` is the group's name
 * and `connection` an opConnectionId; either may be absent. */
void ascend_describe_call(struct rank *rank, struct rank_call *call, struct tl_str group,
                          struct ascend_ends ends, struct tl_str connection);
/* For a form that has no track of its own for the operators of a group. */
uint32_t ascend_group_track(struct tl_feed *feed, const struct tl_label *group);
/* For a task that is not computation: its time is a wait, or is part of an operator's. */
enum tl_activity ascend_task_activity(struct tl_str type);
