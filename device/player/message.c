#include "message.h"

static const uint32_t RECORD_BYTES[MESSAGE_END] = MESSAGE_RECORD_BYTES;

static size_t queued_bytes(const Message *message) { return sizeof *message + message->envelope.bytes; }

void queue_push(Queue *queue, Message *message) {
    *(queue->first ? &queue->last->next : &queue->first) = message;
    queue->last = message;
    queue->bytes += queued_bytes(message);
    queue->optional += message->optional;
}

Message *queue_pop(Queue *queue) {
    Message *message = queue->first;
    if (!message) return NULL;
    queue->first = message->next;
    queue->bytes -= queued_bytes(message);
    queue->optional -= message->optional;
    return message;
}

static Message *blank(WireEnvelope envelope) {
    Message *message = malloc(sizeof *message + envelope.bytes);
    if (message) *message = (Message){.envelope = envelope};
    return message;
}

Message *message_create(uint32_t type, const void *record, size_t tail_bytes) {
    Message *message = blank((WireEnvelope){type, (uint32_t)(RECORD_BYTES[type] + tail_bytes)});
    if (message && record) memcpy(message->body, record, RECORD_BYTES[type]);
    return message;
}

uint8_t *message_tail(Message *message) { return message->body + RECORD_BYTES[message->envelope.type]; }

size_t message_tail_bytes(const Message *message) {
    return message->envelope.bytes - RECORD_BYTES[message->envelope.type];
}

void peer_dismiss(Peer *peer) {
    if (peer->fd >= 0) close(peer->fd);
    free(peer->message);
    *peer = (Peer){.fd = -1};
}

bool peer_receive(Peer *peer, uint32_t most_bytes, Message **whole) {
    for (*whole = NULL;;) {
        size_t needed = peer->message ? peer->envelope.bytes : sizeof peer->envelope;
        if (peer->received < needed) {
            uint8_t *to = peer->message ? peer->message->body : (uint8_t *)&peer->envelope;
            ssize_t got = read(peer->fd, to + peer->received, needed - peer->received);
            if (got <= 0) return got < 0 && (errno == EAGAIN || errno == EINTR);
            peer->received += (size_t)got;
            peer->heard_ms = now_ms();
            continue;
        }
        peer->received = 0;
        if (peer->message) {
            *whole = peer->message;
            peer->message = NULL;
            return true;
        }
        WireEnvelope e = peer->envelope;
        TRY(e.type > MESSAGE_NONE && e.type < MESSAGE_END && e.bytes >= RECORD_BYTES[e.type] && e.bytes <= most_bytes);
        TRY(peer->message = blank(e));
    }
}
