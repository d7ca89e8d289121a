/* The native methods of dev.cleave.host.Native: each thread's lines to the enclaves. This is the
 * only file here that is linked into the host. */
#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENCLAVES = 255, PIECE = 16384 };

/* The host runtime's calls for guests. docs/interfaces.md describes them. */
struct line;
struct line *cleave_host_open_line(void);
void cleave_host_close_line(struct line *);
void cleave_host_send_piece(struct line *, unsigned enclave, const void *start, size_t size);
void cleave_host_send_scalars(struct line *, unsigned enclave, const void *start, size_t words);
size_t cleave_host_receive_piece(struct line *, unsigned enclave, void *start, size_t capacity);
void cleave_host_attend_threads(void (*)(struct line *, unsigned enclave));

static JavaVM *machine;
static jclass natives;
static jmethodID attend_method, run_method;
static pthread_key_t farewell;

static _Thread_local struct line *lines[MOST_ENCLAVES];
/* The first piece of a callback on an enclave's own thread, which was read before Java could. */
static _Thread_local struct {
  char *bytes;
  size_t size;
} early;

/* An empty piece ends a line, and is answered by another once the enclave's thread has ended. */
static void close_lines(void *unused) {
  for (unsigned enclave = 0; enclave < MOST_ENCLAVES; enclave++)
    if (lines[enclave]) {
      cleave_host_send_piece(lines[enclave], enclave, "", 0);
      cleave_host_receive_piece(lines[enclave], enclave, "", 0);
      cleave_host_close_line(lines[enclave]);
      lines[enclave] = NULL;
    }
}

/* Most such threads never call back, and so the JVM need not know of them. */
static void attend(struct line *line, unsigned enclave) {
  char first[PIECE];
  early.size = cleave_host_receive_piece(line, enclave, first, sizeof first);
  if (early.size == 0)
    return;
  JNIEnv *java;
  if ((*machine)->AttachCurrentThreadAsDaemon(machine, (void **)&java, NULL) != JNI_OK)
    abort();
  early.bytes = first;
  lines[enclave] = line;
  (*java)->CallStaticVoidMethod(java, natives, attend_method, enclave);
  if ((*java)->ExceptionCheck(java))
    (*java)->FatalError(java, "cleave: cannot serve the callbacks of an enclave's thread");
  lines[enclave] = NULL;
  (*machine)->DetachCurrentThread(machine);
}

JNIEXPORT void Java_dev_cleave_host_Native_prepare(JNIEnv *java, jclass class) {
  (*java)->GetJavaVM(java, &machine);
  natives = (*java)->NewGlobalRef(java, class);
  attend_method = (*java)->GetStaticMethodID(java, class, "attend", "(I)V");
  run_method =
      (*java)->GetMethodID(java, (*java)->FindClass(java, "java/lang/Runnable"), "run", "()V");
  if (pthread_key_create(&farewell, close_lines) != 0)
    (*java)->FatalError(java, "cleave: the C library has no thread-specific key left");
  cleave_host_attend_threads(attend);
}

JNIEXPORT jlong Java_dev_cleave_host_Native_stackLeft(JNIEnv *java, jclass class) {
  static _Thread_local void *lowest;
  pthread_attr_t thread;
  if (!lowest && pthread_getattr_np(pthread_self(), &thread) == 0) {
    pthread_attr_getstack(&thread, &lowest, &(size_t){0});
    pthread_attr_destroy(&thread);
  }
  return (jlong)((uintptr_t)&thread - (uintptr_t)lowest);
}

JNIEXPORT jlong Java_dev_cleave_host_Native_addressOf(JNIEnv *java, jclass class, jobject buffer) {
  return (jlong)(intptr_t)(*java)->GetDirectBufferAddress(java, buffer);
}

JNIEXPORT jint Java_dev_cleave_host_Native_transfer(JNIEnv *java, jclass class, jint enclave,
                                                    jlong address, jint size, jboolean is_scalar,
                                                    jboolean awaits) {
  char *window = (char *)(intptr_t)address;
  struct line *line = lines[enclave];
  if (!line) {
    line = lines[enclave] = cleave_host_open_line();
    pthread_setspecific(farewell, line);
  }
  if (is_scalar) {
    cleave_host_send_scalars(line, (unsigned)enclave, window, (size_t)size / sizeof(long));
  } else if (size > 0) {
    cleave_host_send_piece(line, (unsigned)enclave, window, (size_t)size);
    /* An over-read in the host must not find what has merely passed through. */
    memset(window, 0, (size_t)size);
  } else if (early.bytes) {
    memcpy(window, early.bytes, early.size);
    explicit_bzero(early.bytes, early.size);
    early.bytes = NULL;
    return (jint)early.size;
  }
  return awaits ? (jint)cleave_host_receive_piece(line, (unsigned)enclave, window, PIECE) : 0;
}

JNIEXPORT void Java_dev_cleave_host_Native_runPinned(JNIEnv *java, jclass class, jobject task) {
  (*java)->CallVoidMethod(java, task, run_method);
}
