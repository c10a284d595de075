// The socket, on a thread of its own: it admits one desktop at a time, keeps the heartbeat going while
// the player compiles or draws, and queues messages both ways so that the player never waits for it.
#pragma once
#include "message.h"

typedef struct Link Link;

// Rings `bell` whenever there is news. Keeps trying for the socket while another player holds it.
Link *link_start(const char *socket_name, bool is_app, int bell);
void link_stop(Link *link);

// A number for each desktop in turn, and 0 while there is none. The calls below do nothing for an earlier one.
uint32_t link_desktop(Link *link);

// The next message, to be freed, or NULL.
Message *link_take(Link *link, uint32_t desktop);

// Takes the message. An optional one is dropped, and false returned, while the link is behind.
// Failing to create one that is not optional ends the connection.
bool link_send(Link *link, uint32_t desktop, Message *message, bool optional);

// False while the desktop has yet to receive the mirror frames before this one.
bool link_wants_mirror(Link *link);

void link_hang_up(Link *link, uint32_t desktop);
