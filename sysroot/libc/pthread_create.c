/* A new thread runs on a fiber's stack, so it needs none of its own. */
#include "enclave_threads.h"

int __pthread_create(pthread_t *restrict handle, const pthread_attr_t *restrict attributes,
                     void *(*start)(void *), void *restrict argument) {
  size_t room;
  cleave_enclave_stack(&room);
  bool is_given = attributes && attributes != __ATTRP_C11_THREAD;
  if (is_given && attributes->_a_stacksize > room)
    return EAGAIN;
  struct thread *thread = __new_thread();
  if (!thread)
    return EAGAIN;
  thread->start = start;
  thread->argument = argument;
  thread->pthread->detach_state = DT_JOINABLE;
  /* This reference is the handle's. It also keeps the thread while the host is asked. */
  thread->references++;
  *handle = thread->pthread;
  __queue_thread(thread);
  /* If the host fails, another call's thread may have taken this one, and that call's is left. */
  while (cleave_enclave_spawn() != 0)
    if (__unqueue_thread(thread)) {
      __release_thread(thread);
      __release_thread(thread);
      return EAGAIN;
    }
  if (is_given && attributes->_a_detach)
    __release_thread(thread);
  return 0;
}

static int join_by(pthread_t handle, void **result, const struct timespec *deadline) {
  if (handle == __pthread_self())
    return EDEADLK;
  for (int state; (state = handle->detach_state) != DT_EXITED;) {
    int error = __timedwait(&handle->detach_state, state, CLOCK_REALTIME, deadline, 1);
    if (error)
      return error;
  }
  if (result)
    *result = handle->result;
  __release_thread(thread_of(handle));
  return 0;
}

int __pthread_join(pthread_t handle, void **result) { return join_by(handle, result, NULL); }

int pthread_tryjoin_np(pthread_t handle, void **result) {
  return handle->detach_state == DT_EXITED ? join_by(handle, result, NULL) : EBUSY;
}

int pthread_detach(pthread_t handle) {
  if (thread_of(handle)->start)
    __release_thread(thread_of(handle));
  return 0;
}

weak_alias(__pthread_create, pthread_create);
weak_alias(__pthread_join, pthread_join);
weak_alias(join_by, pthread_timedjoin_np);
weak_alias(pthread_detach, thrd_detach);
