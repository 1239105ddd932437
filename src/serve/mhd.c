#include "serve/mhd.h"

#include <dlfcn.h>

struct mhd mhd;

bool mhd_load(struct error *err)
{
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    bool ok = library;
#define FIND(name) ok = ok && (mhd.name = dlsym(library, "MHD_" #name));
    MHD_FUNCTIONS(FIND)
#undef FIND
    return ok ||
           error_set(err, "cannot load libmicrohttpd (%s); install libmicrohttpd12", dlerror());
}
