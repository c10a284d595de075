// Debian's copy of Android's headers lacks this one, of which they need only two names.
#pragma once
typedef struct ANativeWindow ANativeWindow;
typedef struct ARect ARect;
