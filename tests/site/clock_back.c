/* Preloaded into a process: while the file named by CLOCK_BACK exists, its date is 30 days earlier. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    int failed = syscall(SYS_clock_gettime, clock, now), error = errno;
    if (!failed && clock == CLOCK_REALTIME && access(getenv("CLOCK_BACK"), F_OK) == 0) now->tv_sec -= 30 * 86400;
    errno = error;
    return failed;
}
