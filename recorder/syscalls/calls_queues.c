// The rows for calls on message queues, semaphore sets and shared memory segments.
#include "recorder/syscalls/calls.h"

#include <mqueue.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

static void transfer_message(const struct call *call)
{
    if (call->result >= 0) // its type comes first
        tape_bytes(pointer_argument(call, 1),
                   sizeof(long) + tape_size((size_t)call->result, (size_t)call->arguments[2]));
}

// The other commands write what only tools such as ipcs ask for.
static void transfer_status(const struct call *call, int command_index, size_t size)
{
    int command = (int)call->arguments[command_index];
    if (call->result < 0 || command == IPC_RMID || command == IPC_SET)
        return;
    if (command == IPC_STAT)
        tape_bytes(pointer_argument(call, command_index + 1), size);
    else
        tape_abandon("it made %s with command %d, which reprise cannot record",
                     event_kind_name(EVENT_SYSTEM_CALL + call->number), command);
}

static void transfer_queue_status(const struct call *call)
{
    transfer_status(call, 1, sizeof(struct msqid_ds));
}

static void transfer_segment_status(const struct call *call)
{
    int command = (int)call->arguments[1];
    if (command != SHM_LOCK && command != SHM_UNLOCK)
        transfer_status(call, 1, sizeof(struct shmid_ds));
}

static void transfer_semaphores(const struct call *call)
{
    int command = (int)call->arguments[2];
    if (command == GETALL && call->result == 0) {
        struct semid_ds set = {0};
        if (!replaying)
            kernel_call(SYS_semctl, call->arguments[0], 0, IPC_STAT, &set);
        tape_bytes(pointer_argument(call, 3), tape_size(set.sem_nsems, UINT16_MAX) * sizeof(short));
    } else if (command < GETPID || command > SETALL) { // those between only give a result
        transfer_status(call, 2, sizeof(struct semid_ds));
    }
}

// A replay gets a private copy of the segment as it was, and never unmaps it.
static long attach_segment(struct call *call)
{
    struct shmid_ds segment = {0};
    long address = replaying ? 0 : call_kernel(call);
    if (!replaying && !kernel_failed(address)) {
        kernel_call(SYS_shmctl, call->arguments[0], IPC_STAT, &segment);
        tape_warn_soon(WARN_OF_SHARED_MEMORY);
    }
    tape_begin(EVENT_SYSTEM_CALL + SYS_shmat);
    long failure = tape_integer(kernel_failed(address) ? address : 0);
    size_t size = tape_size(segment.shm_segsz, SIZE_MAX);
    if (replaying && !failure) {
        long place = call->arguments[1] & -PAGE_BYTES;
        address = kernel_call(SYS_mmap, place, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
        if (kernel_failed(address))
            tape_abandon("there is no room to map a segment");
    }
    tape_bytes((void *)address, size);
    tape_end();
    return failure ? failure : address;
}

static const struct call_row rows[] = {
    RECORDED(mq_open, TEXT, INT),
    RECORDED(mq_unlink, TEXT),
    RECORDED(mq_timedsend, INT, ANY, LONG),
    RECORDED(mq_timedreceive, INT, FILLED(2, char), LONG, OUT(unsigned)),
    RECORDED(mq_notify, INT),
    RECORDED(mq_getsetattr, INT, ANY, OUT(struct mq_attr)),

    RECORDED(msgget, INT, INT),
    RECORDED(msgsnd, INT, ANY, LONG),
    RECORDED_WITH(transfer_message, msgrcv, INT, ANY, LONG),
    RECORDED_WITH(transfer_queue_status, msgctl, INT, INT),

    RECORDED(semget, INT, INT, INT),
    RECORDED(semop, INT),
    RECORDED(semtimedop, INT),
    RECORDED_WITH(transfer_semaphores, semctl, INT, INT, INT),

    RECORDED(shmget, INT, LONG, INT),
    SPECIAL(attach_segment, shmat, ANY),
    RECORDED(shmdt, ANY),
    RECORDED_WITH(transfer_segment_status, shmctl, INT, INT),
};
CALL_TABLE(queue_calls, rows);
