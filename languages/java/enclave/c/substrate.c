/* The functions that Native Image and the JDK's libraries expect of a C library of GraalVM's, which
 * its jars do not hold. */
#define _GNU_SOURCE
#include "amd64cpufeatures.h"

#include <cpuid.h>
#include <fcntl.h>
#include <jni.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAS(word, bit) (((word) & (bit)) != 0)

void determineCPUFeatures(CPUFeatures *has) {
  unsigned a, b, c, d, low = 0, high;
  __cpuid(1, a, b, c, d);
  if (c & bit_OSXSAVE)
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  bool saves_avx = (low & 6) == 6;
  has->fCX8 = has->fCMOV = has->fFXSR = has->fMMX = has->fSSE = has->fSSE2 = true;
  has->fSSE3 = HAS(c, bit_SSE3);
  has->fSSSE3 = HAS(c, bit_SSSE3);
  has->fSSE4_1 = HAS(c, bit_SSE4_1);
  has->fSSE4_2 = HAS(c, bit_SSE4_2);
  has->fPOPCNT = HAS(c, bit_POPCNT);
  has->fAES = HAS(c, bit_AES);
  has->fCLMUL = HAS(c, bit_PCLMUL);
  has->fAVX = saves_avx && HAS(c, bit_AVX);
  has->fFMA = has->fAVX && HAS(c, bit_FMA);
  has->fF16C = has->fAVX && HAS(c, bit_F16C);
  __cpuid_count(7, 0, a, b, c, d);
  has->fAVX2 = has->fAVX && HAS(b, bit_AVX2);
  has->fBMI1 = HAS(b, bit_BMI);
  has->fBMI2 = HAS(b, bit_BMI2);
  has->fADX = HAS(b, bit_ADX);
  has->fSHA = HAS(b, bit_SHA);
  __cpuid(0x80000001, a, b, c, d);
  has->fLZCNT = HAS(c, bit_LZCNT);
}

/* A byte of `optional` is 0 for each feature that the code needs. */
int checkCPUFeatures(const char *optional) {
  CPUFeatures has = {0};
  determineCPUFeatures(&has);
  for (size_t i = 0; i < sizeof has; i++)
    if (!optional[i] && !((const char *)&has)[i])
      return 1;
  return 0;
}

int checkCPUFeaturesOrExit(const char *optional, const char *message) {
  if (checkCPUFeatures(optional))
    abort();
  return 0;
}

char **getEnviron(void) { return environ; }

int getThreadId(void) { return gettid(); }

/* It tells Java that this time is unknown. */
long getThreadUserTimeSlow(int thread) { return -1; }

/* Java frees the result. */
char *SVM_FindJavaTZmd(const char *mappings, int length) {
  const char *zone = getenv("TZ");
  return strdup(zone && *zone ? zone + (*zone == ':') : "UTC");
}

int fprintfSD(FILE *stream, const char *format, const char *text, int number) {
  return fprintf(stream, format, text, number);
}

int openSII(const char *path, int flags, int mode) { return open(path, flags, mode); }

void initialize(void) {}

void JVM_Halt(jint status) { exit(status); }

/* The JDK then does without IPv6. */
void *JVM_FindLibraryEntry(void *library, const char *name) { return NULL; }

int JVM_ActiveProcessorCount(void) { return (int)sysconf(_SC_NPROCESSORS_ONLN); }

int JVM_GetInterfaceVersion(void) { return 6; }

jboolean JVM_IsStaticallyLinked(void) { return JNI_TRUE; }

char *JVM_NativePath(char *path) { return path; }

/* JDK 25.0.2 asks the first, and later ones the second. */
jboolean Java_java_io_Console_istty(JNIEnv *java, jclass class) { return JNI_FALSE; }
jint Java_java_io_Console_ttyStatus(JNIEnv *java, jclass class) { return 0; }

int jio_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
  int length = vsnprintf(text, size, format, arguments);
  return (size_t)length < size ? length : -1;
}

int jio_snprintf(char *text, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = jio_vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return length;
}

int jio_fprintf(FILE *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vfprintf(stream, format, arguments);
  va_end(arguments);
  return length;
}
