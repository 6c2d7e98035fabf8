/* Finding the commands of a shell script whose failure `set -e` would ignore. */
#pragma once

/* NULL, or the script from the first of these on: an `a && b` or a `! a` that decides nothing and
 * is not the script's end, or a `wait` that names no process. It reads words and not the grammar,
 * so it passes over quoted text, and may point at a sound `&&` for which `;` would do. */
const char *script_unchecked(const char *script);
