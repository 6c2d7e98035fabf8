/* Shell text for sh_ok that sleeps between two looks at something. Looking takes the processor from
 * what is awaited, so each pause is longer than the last, up to 0.3 seconds. */
#pragma once

#define PAUSE "pause=$((pause < 15 ? pause + 1 : 15)); sleep $((pause * 20))e-3"
