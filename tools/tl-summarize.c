#include "analysis/stages.h"

int main(int argc, char **argv)
{
    return tl_stage_main(argc, argv,
                         "Fold spans and counters into statistics, a timeline and findings.",
                         tl_summary_new);
}
