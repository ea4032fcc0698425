#include "next.h"

struct next next;

/* Other libraries' constructors may come first. A search that fails allocates, so hf_serving is the last. */
__attribute__((constructor(101))) void find_next(void)
{
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name);
    HIDDEN_FUNCTIONS(FIND)
    /* The program must not find that failure as its own. */
    dlerror();
}
