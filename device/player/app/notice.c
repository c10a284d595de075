// Shows a line of text as a Toast. That takes Java, and Java's user interface takes the UI thread.
#include "app.h"

enum { TOAST_LENGTH_LONG = 1 };

static void toast(ANativeActivity *activity, const char *text) {
    JNIEnv *env = activity->env;
    const struct JNINativeInterface *java = *env;
    const char *signature = "(Landroid/content/Context;Ljava/lang/CharSequence;I)Landroid/widget/Toast;";
    if (java->PushLocalFrame(env, 4) == 0) {
        // Each step gives NULL when it throws, and no other call is allowed until that is cleared.
        jobject class = java->FindClass(env, "android/widget/Toast");
        jmethodID make = class ? java->GetStaticMethodID(env, class, "makeText", signature) : NULL;
        jmethodID show = make ? java->GetMethodID(env, class, "show", "()V") : NULL;
        jobject words = show ? java->NewStringUTF(env, text) : NULL;
        jobject made =
            words ? java->CallStaticObjectMethod(env, class, make, activity->clazz, words, TOAST_LENGTH_LONG) : NULL;
        if (!java->ExceptionCheck(env) && made) java->CallVoidMethod(env, made, show);
        java->PopLocalFrame(env, NULL);
    }
    java->ExceptionClear(env);
}

static int show_posted(int fd, int events, void *data) {
    App *app = data;
    char text[sizeof app->notice];
    bell_clear(fd);
    pthread_mutex_lock(&app->lock);
    memcpy(text, app->notice, sizeof text);
    pthread_mutex_unlock(&app->lock);
    // Java aborts on broken UTF-8, which a message that was cut short may be.
    for (char *letter = text; *letter; letter++)
        if (*letter & 0x80) *letter = '?';
    if (app->activity) toast(app->activity, text);
    return 1;
}

void notice_open(App *app) {
    app->notice_bell = bell_create();
    ALooper_addFd(ALooper_forThread(), app->notice_bell, ALOOPER_POLL_CALLBACK, ALOOPER_EVENT_INPUT, show_posted, app);
}

void notice_post(App *app, const char *text) {
    pthread_mutex_lock(&app->lock);
    snprintf(app->notice, sizeof app->notice, "%s", text);
    pthread_mutex_unlock(&app->lock);
    bell_ring(app->notice_bell);
}

void notice_close(App *app) { ALooper_removeFd(ALooper_forThread(), app->notice_bell); }
