/* Every piece through one run of `dot -Tplain`. It is given only numbers, never trace text. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/input.h"
#include "dot/drawing.h"

#define POINTS_IN_AN_INCH 72.0
enum { LONGEST_LINE = 1 << 20 };

static void write_piece(FILE *file, const struct tl_piece *piece)
{
    size_t first = piece->boxes[0]->place;
    fputs("digraph{nslimit=2;nslimit1=2;mclimit=.3;ranksep=.4;nodesep=.3;"
          "node[shape=box,fixedsize=true,label=\"\"];edge[dir=none];\n",
          file);
    for (size_t i = 0; i < piece->box_count; i++)
        fprintf(file, "%zu[width=%.3f,height=%.3f];\n", i,
                piece->boxes[i]->width / POINTS_IN_AN_INCH,
                piece->boxes[i]->height / POINTS_IN_AN_INCH);
    /* Ports lie along the top and the bottom, so the edges from outside cross no box. */
    for (size_t i = 0; i < piece->box_count; i++)
        if (!piece->boxes[i]->node)
            fprintf(file, "{rank=%s;%zu}\n", piece->boxes[i]->is_input ? "source" : "sink", i);
    /* The colour is all that the output has to tell parallel edges apart by. */
    for (size_t i = 0; i < piece->routes.n; i++) {
        const struct tl_route *route = piece->routes.at[i];
        fprintf(file, "%zu->%zu[color=\"#%06zx\"];\n", route->from->place - first,
                route->to->place - first, i);
    }
    fputs("}\n", file);
}

static double next_length(char **p)
{
    return strtod(*p, p) * POINTS_IN_AN_INCH;
}

static void read_route(struct tl_piece *piece, char *p)
{
    const char *colour = strchr(p, '#');
    size_t index = colour ? strtoul(colour + 1, NULL, 16) : SIZE_MAX;
    if (index >= piece->routes.n)
        return;
    struct tl_route *route = piece->routes.at[index];
    strtoul(p, &p, 10);
    strtoul(p, &p, 10);
    for (size_t count = strtoul(p, &p, 10) % LONGEST_LINE; count; count--) {
        *TL_APPEND(route->points) = next_length(&p);
        *TL_APPEND(route->points) = piece->height - next_length(&p);
    }
}

/* Returns how many pieces were read whole. */
static size_t read_pieces(struct tl_input *input, struct tl_piece *pieces, size_t count)
{
    struct tl_buf copy = {0};
    size_t done = 0;
    for (struct tl_str line; done < count && tl_input_line(input, LONGEST_LINE, &line);) {
        struct tl_piece *piece = &pieces[done];
        copy.n = 0;
        tl_buf_add(&copy, line);
        char *p = strchrnul(tl_buf_text(&copy).p, ' ');
        if (tl_str_starts(line, "graph ")) {
            next_length(&p);
            piece->width = next_length(&p);
            piece->height = next_length(&p);
        } else if (tl_str_starts(line, "node ")) {
            struct tl_box *box = piece->boxes[strtoul(p, &p, 10) % piece->box_count];
            box->x = next_length(&p);
            box->y = piece->height - next_length(&p);
        } else if (tl_str_starts(line, "edge ")) {
            read_route(piece, p);
        } else if (tl_str_is(line, "stop")) {
            done++;
        }
    }
    tl_buf_free(&copy);
    return done;
}

/* Returns 0 or an errno value. */
static int start_dot(int input, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int cause = posix_spawnp(child, "dot", &actions, NULL, (char *[]){"dot", "-q", "-Tplain", NULL},
                             environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

int tl_graphviz_lay_out(struct tl_piece *pieces, size_t count, struct tl_error *error)
{
    FILE *file = fdopen(memfd_create("graph", MFD_CLOEXEC), "w+");
    if (!file)
        return tl_fail(error, "The graph could not be laid out: %s.", strerror(errno));
    for (size_t i = 0; i < count; i++)
        write_piece(file, &pieces[i]);
    int ends[2], cause;
    pid_t child = 0;
    size_t done = 0;
    if (fseek(file, 0, SEEK_SET) < 0 || pipe2(ends, O_CLOEXEC) < 0) {
        cause = errno;
    } else {
        cause = start_dot(fileno(file), ends[1], &child);
        close(ends[1]);
        struct tl_input *input = tl_input_from_fd("dot", ends[0]);
        done = read_pieces(input, pieces, count);
        tl_input_close(input);
        if (!cause)
            waitpid(child, NULL, 0);
    }
    fclose(file);
    if (cause == ENOENT)
        return tl_fail(error, "Drawing the graph needs Graphviz's dot. Install it (apt install "
                              "graphviz) and make this report again.");
    if (done < count)
        return tl_fail(error, "The graph could not be laid out: %s.",
                       cause ? strerror(cause) : "Graphviz's dot failed");
    return 0;
}
