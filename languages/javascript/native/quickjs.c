/* The enclave's interpreter as a normal program.
 *
 *   quickjs FILE       runs a script, with `console.log` and `performance.now`
 *   quickjs --bundle   compiles scripts from standard input to a bundle on standard output. Each is
 *                      a header, and then its name, a NUL, its text and a NUL */
#include <quickjs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bundle.h"

enum { STACK_SIZE = 7 << 20 };

static _Noreturn void fail(const char *subject) {
  perror(subject);
  exit(EXIT_FAILURE);
}

static _Noreturn void report_exception(JSContext *context) {
  JSValue error = JS_GetException(context);
  const char *text = JS_ToCString(context, error);
  const char *stack =
      JS_IsError(error) ? JS_ToCString(context, JS_GetPropertyStr(context, error, "stack")) : NULL;
  fprintf(stderr, "%s\n%s", text ? text : "an exception", stack ? stack : "");
  exit(EXIT_FAILURE);
}

static JSValue checked(JSContext *context, JSValue value) {
  if (JS_IsException(value))
    report_exception(context);
  return value;
}

static void bundle(JSContext *context) {
  for (struct script_header header; fread(&header, sizeof header, 1, stdin);) {
    char *name = calloc(header.size + 2ul, 1);
    if (!name || !fread(name, header.size, 1, stdin))
      fail("standard input");
    const char *text = name + strlen(name) + 1;
    size_t size = (size_t)(name + header.size - 1 - text);
    JSValue code = checked(context, JS_Eval(context, text, size, name, JS_EVAL_FLAG_COMPILE_ONLY));
    const uint8_t *bytecode =
        JS_WriteObject(context, &size, code, JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_STRIP_SOURCE);
    if (!bytecode)
      report_exception(context);
    header.size = (uint32_t)size;
    if (!fwrite(&header, sizeof header, 1, stdout) || !fwrite(bytecode, size, 1, stdout))
      fail("standard output");
    free(name);
  }
}

static JSValue print(JSContext *context, JSValueConst, int count, JSValueConst *arguments) {
  for (int index = 0; index < count; index++) {
    const char *text = JS_ToCString(context, arguments[index]);
    if (!text)
      return JS_EXCEPTION;
    printf(index ? " %s" : "%s", text);
    JS_FreeCString(context, text);
  }
  putchar('\n');
  return JS_UNDEFINED;
}

static void run(JSContext *context, const char *path) {
  FILE *file = fopen(path, "r");
  char *text = NULL;
  size_t capacity = 0;
  ssize_t size = file ? getdelim(&text, &capacity, '\0', file) : -1;
  if (size < 0 && (!file || ferror(file)))
    fail(path);
  JSValue console = JS_NewObject(context);
  JS_SetPropertyStr(context, console, "log", JS_NewCFunction(context, print, "log", 1));
  JS_SetPropertyStr(context, JS_GetGlobalObject(context), "console", console);
  if (size > 0)
    checked(context, JS_Eval(context, text, (size_t)size, path, JS_EVAL_TYPE_GLOBAL));
  for (int status; (status = JS_ExecutePendingJob(JS_GetRuntime(context), &context));)
    if (status < 0)
      report_exception(context);
}

int main(int count, char **arguments) {
  if (count != 2) {
    fputs("usage: quickjs FILE | quickjs --bundle\n", stderr);
    return 2;
  }
  JSRuntime *runtime = JS_NewRuntime();
  JSContext *context = runtime ? JS_NewContext(runtime) : NULL;
  if (!context)
    fail("QuickJS");
  JS_SetMaxStackSize(runtime, STACK_SIZE);
  if (strcmp(arguments[1], "--bundle"))
    run(context, arguments[1]);
  else
    bundle(context);
  if (fflush(stdout))
    fail("standard output");
}
