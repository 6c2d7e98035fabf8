/* Stops a build whose libraries will not do, before their missing names bury the cause. */
#include <curl/curlver.h>
#include <git2.h>
#include <microhttpd.h>
#include <openssl/opensslv.h>
#include <sqlite3.h>

#if LIBCURL_VERSION_NUM < 0x075100
#error "skep needs libcurl 7.81 or later; see Versions of the libraries in docs/install.md"
#endif

#if LIBGIT2_VER_MAJOR * 10000 + LIBGIT2_VER_MINOR * 100 + LIBGIT2_VER_REVISION < 10404
#error "skep needs libgit2 1.4.4 or later; see Versions of the libraries in docs/install.md"
#endif

#ifdef GIT_EXPERIMENTAL_SHA256
#error "skep needs the ordinary libgit2, not its experimental build; on Debian, install libgit2-dev"
#endif

#if MHD_VERSION < 0x00097500
#error "skep needs libmicrohttpd 0.9.75 or later; see Versions of the libraries in docs/install.md"
#endif

#if OPENSSL_VERSION_NUMBER < 0x30000000
#error "skep needs OpenSSL 3.0 or later; see Versions of the libraries in docs/install.md"
#endif

#if SQLITE_VERSION_NUMBER < 3037000
#error "skep needs SQLite 3.37 or later; see Versions of the libraries in docs/install.md"
#endif
