#include "link.h"

#include "build.h"

enum { ROOT_UID = 0, SHELL_UID = 2000 };
enum { MAX_CALLERS = 4, MAX_OPTIONAL_MESSAGES = 256, MIRRORS_IN_FLIGHT = 2, QUEUE_BYTES = 8 << 20 };
enum { HEARTBEAT_MS = 1000, HELLO_MS = 5000, SILENCE_MS = 20000 };

static const uint8_t BUILD[] = BUILD_ID;

struct Link {
    const char *socket_name;
    bool is_app;
    int player_bell, bell, listener;
    pthread_t thread;
    Peer callers[MAX_CALLERS], owner;
    WireHello hello;  // the owner's
    size_t sent;      // of the outbox's first message
    double beat_ms;

    pthread_mutex_t mutex;  // the thread holds it except while it waits; every socket is non-blocking
    Queue inbox, outbox;
    uint32_t desktop, desktops, mirrors_sent, mirrors_received;
    bool hanging_up, stopping;
};

static void dismiss_owner(Link *link) {
    peer_dismiss(&link->owner);
    while (link->inbox.first) free(queue_pop(&link->inbox));
    while (link->outbox.first) free(queue_pop(&link->outbox));
    link->sent = link->desktop = link->mirrors_sent = link->mirrors_received = 0;
    link->hanging_up = false;
    bell_ring(link->player_bell);
}

// Small enough for any socket that has room at all, so it bypasses the queue.
static void tell(const Link *link, int fd, uint32_t verdict) {
    struct {
        WireEnvelope envelope;
        WireWelcome welcome;
    } answer = {{MESSAGE_WELCOME, sizeof answer.welcome},
                {WIRE_MAGIC, WIRE_VERSION, BUILD_ID, verdict, (uint32_t)getpid(), .is_app = link->is_app}};
    memcpy(answer.welcome.user, link->hello.user, sizeof answer.welcome.user - 1);
    send(fd, &answer, sizeof answer, MSG_NOSIGNAL);
}

static void greet(Link *link, Peer *caller, const WireHello *hello) {
    bool held = link->owner.fd >= 0 && memcmp(hello->session, link->hello.session, sizeof hello->session);
    bool same = hello->version == WIRE_VERSION && !memcmp(hello->build, BUILD, sizeof BUILD);
    // Busy comes first: a desktop of another version goes on to replace the player.
    uint32_t verdict = held && !hello->take_over ? VERDICT_BUSY : same ? VERDICT_ACCEPTED : VERDICT_OTHER_VERSION;
    if (verdict != VERDICT_BUSY) {
        link->hello = *hello;
        if (held && !link->sent) tell(link, link->owner.fd, VERDICT_TAKEN_OVER);
        dismiss_owner(link);
    }
    tell(link, caller->fd, verdict);
    if (verdict != VERDICT_ACCEPTED) return;
    link->owner = *caller;
    *caller = (Peer){.fd = -1};
    link->desktop = ++link->desktops;
}

static void serve_caller(Link *link, Peer *caller) {
    Message *message;
    bool there = peer_receive(caller, sizeof(WireHello), &message);
    if (there && !message && now_ms() - caller->heard_ms < HELLO_MS) return;
    if (message && message->envelope.type == MESSAGE_HELLO && ((WireHello *)message->body)->magic == WIRE_MAGIC)
        greet(link, caller, (WireHello *)message->body);
    free(message);
    peer_dismiss(caller);
}

static bool hear_owner(Link *link) {
    for (Message *message; link->inbox.bytes < QUEUE_BYTES; bell_ring(link->player_bell)) {
        TRY(peer_receive(&link->owner, WIRE_MAX_MESSAGE_BYTES, &message));
        if (!message) return now_ms() - link->owner.heard_ms < SILENCE_MS;
        if (message->envelope.type != MESSAGE_HEARTBEAT) {
            queue_push(&link->inbox, message);
            continue;
        }
        link->mirrors_received = ((WireHeartbeat *)message->body)->mirrors_received;
        free(message);
    }
    link->owner.heard_ms = now_ms();  // the silence is ours
    return true;
}

static bool speak_to_owner(Link *link) {
    if (!link->outbox.first && now_ms() - link->beat_ms >= HEARTBEAT_MS) {
        Message *beat = message_create(MESSAGE_HEARTBEAT, &(WireHeartbeat){0}, 0);
        if (beat) queue_push(&link->outbox, beat);
    }
    for (Message *message; (message = link->outbox.first);) {
        size_t bytes = sizeof message->envelope + message->envelope.bytes;
        const uint8_t *from = (const uint8_t *)message + offsetof(Message, envelope);
        ssize_t put = send(link->owner.fd, from + link->sent, bytes - link->sent, MSG_NOSIGNAL);
        if (put < 0) return errno == EAGAIN || errno == EINTR;
        link->beat_ms = now_ms();
        if ((link->sent += (size_t)put) < bytes) continue;
        if (link->outbox.bytes >= QUEUE_BYTES) bell_ring(link->player_bell);
        free(queue_pop(&link->outbox));
        link->sent = 0;
    }
    return true;
}

static int listen_on(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};  // a first byte of 0 makes it abstract
    size_t length = MIN(strlen(name), sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return -1;
    if (!bind(fd, &address, (unsigned)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) && !listen(fd, 16))
        return fd;
    close(fd);
    return -1;
}

// Any app on the phone can reach an abstract socket. Only adbd runs as the shell user or as root.
static void admit(Link *link) {
    int fd = accept4(link->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) return;
    struct ucred who;
    unsigned bytes = sizeof who;
    if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who, &bytes) && (who.uid == SHELL_UID || who.uid == ROOT_UID)) {
        Peer *place = link->callers;  // a free one, or else that of the caller who has been silent longest
        for (Peer *other = place; other < link->callers + MAX_CALLERS; other++)
            if (other->heard_ms < place->heard_ms) place = other;
        peer_dismiss(place);
        *place = (Peer){.fd = fd, .heard_ms = now_ms()};
    } else {
        close(fd);
    }
}

static void *run(void *argument) {
    Link *link = argument;
    pthread_mutex_lock(&link->mutex);
    while (!link->stopping) {
        if (link->listener < 0) link->listener = listen_on(link->socket_name);
        short events = (link->inbox.bytes < QUEUE_BYTES ? POLLIN : 0) | (link->outbox.first ? POLLOUT : 0);
        struct pollfd fds[3 + MAX_CALLERS] = {
            {link->bell, POLLIN, 0}, {link->listener, POLLIN, 0}, {events ? link->owner.fd : -1, events, 0}};
        for (int i = 0; i < MAX_CALLERS; i++) fds[3 + i] = (struct pollfd){link->callers[i].fd, POLLIN, 0};
        pthread_mutex_unlock(&link->mutex);
        poll(fds, COUNT(fds), HEARTBEAT_MS / 2);
        pthread_mutex_lock(&link->mutex);

        if (fds[0].revents) bell_clear(link->bell);
        if (link->owner.fd >= 0 && !(hear_owner(link) && speak_to_owner(link) && !link->hanging_up))
            dismiss_owner(link);
        if (fds[1].revents) admit(link);
        for (Peer *caller = link->callers; caller < link->callers + MAX_CALLERS; caller++)
            if (caller->fd >= 0) serve_caller(link, caller);
    }
    pthread_mutex_unlock(&link->mutex);
    return NULL;
}

Link *link_start(const char *socket_name, bool is_app, int bell) {
    Link *link = allocate(1, sizeof *link);
    *link = (Link){socket_name, is_app, bell, bell_create(), .listener = -1, .owner.fd = -1};
    for (int i = 0; i < MAX_CALLERS; i++) link->callers[i].fd = -1;
    if (!pthread_create(&link->thread, NULL, run, link)) return link;
    say("the link's thread did not start");
    abort();
}

static void unlock_and_ring(Link *link) {
    pthread_mutex_unlock(&link->mutex);
    bell_ring(link->bell);
}

void link_stop(Link *link) {
    pthread_mutex_lock(&link->mutex);
    link->stopping = true;
    unlock_and_ring(link);
    pthread_join(link->thread, NULL);
    if (link->listener >= 0) close(link->listener);  // first: whoever sees the hang-up may start another player
    for (int i = 0; i < MAX_CALLERS; i++) peer_dismiss(&link->callers[i]);
    dismiss_owner(link);
    close(link->bell);
    free(link);
}

uint32_t link_desktop(Link *link) {
    pthread_mutex_lock(&link->mutex);
    uint32_t desktop = link->desktop;
    pthread_mutex_unlock(&link->mutex);
    return desktop;
}

Message *link_take(Link *link, uint32_t desktop) {
    pthread_mutex_lock(&link->mutex);
    // A desktop that does not read its answers gets no more of them.
    bool may = desktop == link->desktop && !link->hanging_up && link->outbox.bytes < QUEUE_BYTES;
    if (may && link->inbox.bytes >= QUEUE_BYTES) bell_ring(link->bell);
    Message *message = may ? queue_pop(&link->inbox) : NULL;
    pthread_mutex_unlock(&link->mutex);
    return message;
}

bool link_send(Link *link, uint32_t desktop, Message *message, bool optional) {
    pthread_mutex_lock(&link->mutex);
    bool current = desktop && desktop == link->desktop;
    bool queued = current && message && !(optional && link->outbox.optional >= MAX_OPTIONAL_MESSAGES);
    if (queued) {
        message->optional = optional;
        link->mirrors_sent += message->envelope.type == MESSAGE_MIRROR;
        queue_push(&link->outbox, message);
    } else {
        link->hanging_up |= current && !optional;
        free(message);
    }
    unlock_and_ring(link);
    return queued;
}

bool link_wants_mirror(Link *link) {
    pthread_mutex_lock(&link->mutex);
    bool wants = link->mirrors_sent - link->mirrors_received < MIRRORS_IN_FLIGHT && link->outbox.bytes < QUEUE_BYTES;
    pthread_mutex_unlock(&link->mutex);
    return wants;
}

void link_hang_up(Link *link, uint32_t desktop) {
    pthread_mutex_lock(&link->mutex);
    link->hanging_up |= desktop && desktop == link->desktop;
    unlock_and_ring(link);
}
