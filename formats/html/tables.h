/* Records that go into the page as rows of chosen fields. A view reads them with model.rows(name).
 */
#pragma once

#include "html/data.h"

struct tl_html_table {
    const char *name;
    const char *type;
    /* Separated by spaces. A suffix says how a field is treated:
     *   @source @track @node @edge   an id, which reaches the view as that object
     *   @histogram                   a sketch, coarsened
     *   @distribution                an object that holds one
     *   @work                        self time, less what is not work
     *   @keys                        `by`, followed by the values of the fields it names
     *   @spans                       a timeline's, packed */
    const char *fields;
    const char *cat; /* unless NULL, only the records that have this one */

    /* The heaviest rows are kept, heaviest first. The page is told how many others there were and
     * their total weight, which is the size of the field `weight`, or the result of `weigh`. */
    const char *weight;
    double (*weigh)(struct tl_html_data *data);
    size_t most_rows, most_kib;
    bool has_rest;       /* `other_names` records count rows that the summary left out */
    bool follows_detail; /* every row is kept if --detail was given */
};

/* Ends with a row that has no name. */
extern const struct tl_html_table tl_html_tables[];
