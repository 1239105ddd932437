/* Lines whose allocation itself is dear. */
#pragma once

#include "analysis/findings/finding.h"

/* Of FINDING_PROMOTION. */
enum {
    PROMOTION_KEPT,
    PROMOTION_SCATTERED, /* with `part` of marking time, and `count` of the live words */
    PROMOTION_BARELY,    /* its oldest young blocks die: `bytes` is the minor heap's size */
    PROMOTION_DEAD, /* its blocks are dead already, but dead blocks of the major heap lead to them
                     */
};

/* Of FINDING_BOXING, where `count` is the boxed words and `part` their share of all. */
enum { BOXING_OF_FLOATS, BOXING_OF_INTEGERS };

/* FINDING_FINALISERS has the line that calls Gc.finalise. */

/* Comes after the other detectors of GC time. If none has found anything though the GC is dear, it
 * finds FINDING_SPREAD, where `part` is the largest line's share, or NAN without lines. */
finding_detector find_costly_lines;
