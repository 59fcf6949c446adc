#include "analysis/stages.h"

int main(int argc, char **argv)
{
    return tl_stage_main(argc, argv,
                         "Fold Differential's events into the size and upkeep of each arrangement.",
                         tl_arrangements_new);
}
