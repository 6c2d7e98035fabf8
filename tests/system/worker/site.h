/* Driving the researcher against a web site of the test's own, where there is only loopback.
 *
 * The site listens on 127.0.0.1: HTTP on ports 8001 and 8002, and HTTPS on 8443 once
 * site_certify has been called. It serves the files in ../site, notes each connection and request
 * in ../site.log, and has these too:
 *   /to/URL  redirects    /loop  redirects to itself    /stall  never answers
 *   /gzip/FILE  compresses    /swell  is small until decompressed    /cut  ends early
 *   /together/N  answers only when four such requests are waiting */
#pragma once

#include "tests/system/worker/drive.h"

#define SITE "http://127.0.0.1:8001"
#define SITE_GRANT "127.0.0.1:8001"

/* Leaves the certificate in ../site.pem. */
void site_certify(void);
struct driven site_research(struct drive drive);
