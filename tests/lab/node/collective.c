/* The stand-in for nccl-tests and its kin: a real MPI program around the model in labnode/collective.py.
 *
 * Build with -DVENDOR, -DRELEASE, -DEXTRA_FLAGS, -DTARGETS and -DOPERATION as strings, and -DMPI_SUPPORT for MPI.
 * The two functions below come from the vendor's stand-in libraries, so a wrong library path fails for real. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const char *lab_collective_library(void);
const char *lab_runtime_library(void);

#define TOOL "/opt/lab/node/tool"

struct process { char host[64]; int pid; char probe[2048]; };

#ifdef MPI_SUPPORT
#include <mpi.h>

/* Sleeps instead of spinning: many ranks share few cores. */
static void finish(MPI_Request *request) {
    for (int done = 0, pause = 500; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done; pause += pause < 50000 ? 200 : 0)
        usleep(pause);
}
#endif

static void share(struct process *mine, struct process *all) {
#ifdef MPI_SUPPORT
    MPI_Request request;
    MPI_Iallgather(mine, sizeof *mine, MPI_BYTE, all, sizeof *mine, MPI_BYTE, MPI_COMM_WORLD, &request);
    finish(&request);
#else
    *all = *mine;
#endif
}

static void probe(struct process *mine) {
    char command[512];
    snprintf(command, sizeof command, TOOL " collective.probe %s '%s' '%s' '%s'", VENDOR, lab_collective_library(),
             lab_runtime_library(), TARGETS);
    FILE *output = popen(command, "r");
    if (!fgets(mine->probe, sizeof mine->probe, output) || pclose(output))
        exit(1);
    mine->probe[strcspn(mine->probe, "\n")] = 0;
}

static int report(struct process *all, int size, int argc, char **argv) {
    char **words = calloc(argc + 5, sizeof *words);
    memcpy(words, (char *[]){TOOL, "collective.report", RELEASE, EXTRA_FLAGS, OPERATION}, 5 * sizeof *words);
    memcpy(words + 5, argv + 1, (argc - 1) * sizeof *words);
    int ends[2], status;
    if (pipe(ends))
        return 1;
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[0], 0);
        close(ends[1]);
        execv(TOOL, words);
        _exit(1);
    }
    for (int rank = 0; rank < size; rank++)
        dprintf(ends[1], "%s %d %s\n", all[rank].host, all[rank].pid, all[rank].probe);
    close(ends[1]);
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char **argv) {
    int rank = 0, size = 1, first = 0;
#ifdef MPI_SUPPORT
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
    struct process mine = {.pid = getpid()}, *all = calloc(size, sizeof mine);
    gethostname(mine.host, sizeof mine.host - 1);
    share(&mine, all);
    while (strcmp(all[first].host, mine.host))
        first++;
    if (first == rank)
        probe(&mine);
    share(&mine, all);
    int code = rank ? 0 : report(all, size, argc, argv);
#ifdef MPI_SUPPORT
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &code, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    finish(&request);
    MPI_Finalize();
#endif
    return code;
}
