/* Makes a program on x86-64 Linux believe that the processor has no AVX-512.
 *
 * Our loops, faer, NumPy and OpenBLAS each choose their instructions by asking CPUID, so no setting of
 * ours could hold them all to AVX2. Loaded first, this makes CPUID trap, and answers it without those bits.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* The AVX-512 bits of leaf 7, subleaf 0. */
static const unsigned IN_EBX = 0xdc230000, IN_ECX = 0x00005842, IN_EDX = 0x0080010c;

static long allow_cpuid(int is_allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, is_allowed); }

static void answer(int signal_number, siginfo_t *details, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *instruction = (const unsigned char *)registers[REG_RIP];
    if (details->si_code != SI_KERNEL || instruction[0] != 0x0f || instruction[1] != 0xa2) {
        /* A real fault, which is left to end the program. */
        signal(signal_number, SIG_DFL);
        return;
    }

    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], eax, ebx, ecx, edx;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
    allow_cpuid(0);
    if (leaf == 7 && subleaf == 0) {
        ebx &= ~IN_EBX;
        ecx &= ~IN_ECX;
        edx &= ~IN_EDX;
    }
    registers[REG_RAX] = eax;
    registers[REG_RBX] = ebx;
    registers[REG_RCX] = ecx;
    registers[REG_RDX] = edx;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void begin(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) != 0 || allow_cpuid(0) != 0) {
        perror("cannot hide AVX-512, since /proc/cpuinfo lacks cpuid_fault");
        exit(EXIT_FAILURE);
    }
}
