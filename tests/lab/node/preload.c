/* Preloaded into every process of a node, for the two things that a mount cannot fake: the kernel's release,
 * and /proc/modules, which a kernel without module support lacks altogether. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define NEXT(name) \
    static __typeof__(name) *next; \
    if (!next) next = dlsym(RTLD_NEXT, #name)

static const char *moved(const char *volatile path) {
    return path && !strcmp(path, "/proc/modules") ? "/run/lab/proc/modules" : path;
}

#define OPEN(name) \
    int name(const char *path, int flags, ...) { \
        va_list rest; \
        va_start(rest, flags); \
        int mode = va_arg(rest, int); \
        va_end(rest); \
        NEXT(name); \
        return next(moved(path), flags, mode); \
    }
#define WITH(result, name, type) \
    result name(const char *path, type argument) { \
        NEXT(name); \
        return next(moved(path), argument); \
    }

OPEN(open)
OPEN(open64)
WITH(void *, fopen, const char *)
WITH(void *, fopen64, const char *)
WITH(int, stat, void *)
WITH(int, stat64, void *)
WITH(int, access, int)

int uname(struct utsname *names) {
    int result = syscall(SYS_uname, names), file = open("/run/lab/proc/osrelease", 0);
    if (file >= 0) {
        ssize_t length = read(file, names->release, sizeof names->release);
        if (length > 0)
            names->release[length - 1] = 0;
        close(file);
    }
    return result;
}
