#include <caml/mlvalues.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From now on the calls listed kill the process, or with `keeps` all others do. */
value stub_filter(value keeps, value numbers)
{
    struct sock_filter rules[256] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *at = rules + 1;
    unsigned actions[] = {SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW};
    for (; numbers != Val_emptylist; numbers = Field(numbers, 1)) {
        *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, Int_val(Field(numbers, 0)), 0, 1);
        *at++ = (struct sock_filter)BPF_STMT(BPF_RET, actions[Bool_val(keeps)]);
    }
    *at++ = (struct sock_filter)BPF_STMT(BPF_RET, actions[!Bool_val(keeps)]);
    struct sock_fprog filter = {(unsigned short)(at - rules), rules};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL); /* as libseccomp probes */
    return Val_long(Bool_val(keeps) ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)
                                    : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}
