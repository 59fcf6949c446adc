#include "analysis/stages.h"

int main(int argc, char **argv)
{
    tl_heap_use_huge_pages();
    return tl_stage_main(argc, argv, "Pair the two ends of each message and flow.",
                         tl_flowpair_new);
}
