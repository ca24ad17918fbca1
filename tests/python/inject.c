/* Runs a command, and makes one of its calls that change a folder go wrong.
 *
 *     inject FOLDER LOG FAULT NUMBER COMMAND...
 *
 * FAULT strikes at call NUMBER, counted from 1 through all the command's threads:
 *     eio        that call fails
 *     full       that call and all later ones fail, except removals
 *     kill       SIGKILL, before the call
 *     interrupt  SIGINT, and the call goes ahead
 * LOG gets a line for each call. The calls of child processes are left alone.
 *
 * It listens through seccomp, since LD_PRELOAD misses raw system calls and strace counts each
 * thread apart.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NONE = -1, BROKEN = 125 };

/* Which arguments hold the descriptor, the path and the flags of `open`. */
static const struct call {
    int number;
    const char *kind;
    int descriptor, path, flags;
} CALLS[] = {
    {SYS_write, "write", 0, NONE, NONE},
    {SYS_writev, "write", 0, NONE, NONE},
    {SYS_pwrite64, "write", 0, NONE, NONE},
    {SYS_pwritev, "write", 0, NONE, NONE},
    {SYS_sendfile, "write", 0, NONE, NONE},
    {SYS_copy_file_range, "write", 2, NONE, NONE},
    {SYS_ftruncate, "write", 0, NONE, NONE},
    {SYS_fallocate, "write", 0, NONE, NONE},
    {SYS_fsync, "sync", 0, NONE, NONE},
    {SYS_fdatasync, "sync", 0, NONE, NONE},
    {SYS_syncfs, "sync", 0, NONE, NONE},
    {SYS_renameat, "rename", 2, 3, NONE},
    {SYS_renameat2, "rename", 2, 3, NONE},
    {SYS_linkat, "rename", 2, 3, NONE},
    {SYS_openat, "create", 0, 1, 2},
    {SYS_mkdirat, "create", 0, 1, NONE},
    {SYS_unlinkat, "remove", 0, 1, NONE},
#ifdef SYS_open
    {SYS_rename, "rename", NONE, 1, NONE},
    {SYS_link, "rename", NONE, 1, NONE},
    {SYS_open, "create", NONE, 0, 1},
    {SYS_mkdir, "create", NONE, 0, NONE},
    {SYS_unlink, "remove", NONE, 0, NONE},
    {SYS_rmdir, "remove", NONE, 0, NONE},
#endif
};
enum { CALL_COUNT = sizeof CALLS / sizeof *CALLS };

static const char *folder, *fault;
static long strike_at;
static FILE *log_file;
static int listener;
static pid_t command;
static sem_t started;

static bool is_own_thread(pid_t thread) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d", command, thread);
    return access(path, F_OK) == 0;
}

static void read_name(pid_t thread, off_t address, char name[PATH_MAX]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", thread);
    int memory = open(path, O_RDONLY);
    if (pread(memory, name, PATH_MAX - 1, address) < 0) name[0] = 0;
    close(memory);
}

static void find_target(const struct seccomp_notif *request, const struct call *call,
                        char target[2 * PATH_MAX]) {
    char link[64], base[PATH_MAX] = "", name[PATH_MAX] = "";
    int descriptor = call->descriptor == NONE ? AT_FDCWD : (int)request->data.args[call->descriptor];
    if (descriptor == AT_FDCWD)
        snprintf(link, sizeof link, "/proc/%d/cwd", request->pid);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", request->pid, descriptor);
    if (call->path != NONE) read_name(request->pid, request->data.args[call->path], name);
    if (name[0] == '/' || readlink(link, base, sizeof base - 1) < 0) base[0] = 0;
    snprintf(target, 2 * PATH_MAX, "%s%s%s", base, base[0] && name[0] ? "/" : "", name);
}

/* Gives the error that the call is to fail with, or 0. */
static int judge(const struct seccomp_notif *request) {
    static long count;
    const struct call *call = CALLS;
    while (call->number != request->data.nr) call++;
    if (call->flags != NONE) {
        int flags = request->data.args[call->flags];
        if (!(flags & O_CREAT) && (flags & O_TMPFILE) != O_TMPFILE) return 0;
    }
    if (!is_own_thread(request->pid)) return 0;
    char target[2 * PATH_MAX];
    find_target(request, call, target);
    if (strncmp(target, folder, strlen(folder)) != 0) return 0;

    fprintf(log_file, "%s %s\n", call->kind, target + strlen(folder));
    fflush(log_file);
    if (++count < strike_at) return 0;
    if (strcmp(fault, "full") == 0) return strcmp(call->kind, "remove") == 0 ? 0 : ENOSPC;
    if (count > strike_at) return 0;
    if (strcmp(fault, "eio") == 0) return EIO;
    kill(command, strcmp(fault, "kill") == 0 ? SIGKILL : SIGINT);
    return 0;
}

static void *supervise(void *unused) {
    sem_wait(&started);
    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0) continue;
        int error = judge(&request);
        struct seccomp_notif_resp response = {
            .id = request.id,
            .error = -error,
            .flags = error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE,
        };
        /* This fails if the caller has died meanwhile. */
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
    return unused;
}

/* Covers this thread and what it starts, and so not the supervisor. */
static int listen_to_calls(void) {
    struct sock_filter filter[CALL_COUNT + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [CALL_COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    for (int i = 0; i < CALL_COUNT; i++)
        filter[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALLS[i].number,
                                                     CALL_COUNT - i, 0);
    struct sock_fprog program = {CALL_COUNT + 3, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) return -1;
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
}

int main(int argc, char **argv) {
    if (argc < 6) errx(BROKEN, "usage: inject FOLDER LOG FAULT NUMBER COMMAND...");
    folder = argv[1];
    fault = argv[3];
    strike_at = atol(argv[4]);
    if (!(log_file = fopen(argv[2], "we"))) err(BROKEN, "%s", argv[2]);

    pthread_t supervisor;
    sem_init(&started, 0, 0);
    if (pthread_create(&supervisor, NULL, supervise, NULL) != 0) errx(BROKEN, "no thread");
    if ((listener = listen_to_calls()) < 0) err(BROKEN, "seccomp");
    if ((command = fork()) < 0) err(BROKEN, "fork");
    if (command == 0) {
        /* A shell ignores SIGINT in its background jobs, and so would the command. */
        signal(SIGINT, SIG_DFL);
        execv(argv[5], argv + 5);
        _exit(BROKEN);
    }
    sem_post(&started);
    int status;
    waitpid(command, &status, 0);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
