/* The certificate authorities that this machine trusts. */
#pragma once

#include <curl/curl.h>

/* Where the families of distributions keep them. */
#define AUTHORITY_BUNDLES                                                                          \
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem", \
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"

/* For each new or reset handle, before any other choice of authorities. A libcurl that came with
 * skep's archive looks for them only where the distribution that built it has them. */
void authorities_use_hosts(CURL *curl);
