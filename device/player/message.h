// Messages: their framing on a socket, and queues of them.
#pragma once
#include "support.h"

typedef struct Message {
    struct Message *next;
    bool optional;
    WireEnvelope envelope;  // it and the body lie as they do on the socket
    uint8_t body[];         // at least the record of its type
} Message;

typedef struct {
    Message *first, *last;
    size_t bytes;
    uint32_t optional;
} Queue;

typedef struct {
    int fd;  // -1 for nobody
    WireEnvelope envelope;
    Message *message;  // being received, once its envelope has come
    size_t received;
    double heard_ms;
} Peer;

// A message with this record and room for a tail, or NULL when memory has run out.
Message *message_create(uint32_t type, const void *record, size_t tail_bytes);
uint8_t *message_tail(Message *message);
size_t message_tail_bytes(const Message *message);

void queue_push(Queue *queue, Message *message);
Message *queue_pop(Queue *queue);

// Reads what has come. Sets `whole` when that completes a message, and is false when the peer must go.
bool peer_receive(Peer *peer, uint32_t most_bytes, Message **whole);
void peer_dismiss(Peer *peer);
