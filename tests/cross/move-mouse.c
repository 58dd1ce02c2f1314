// Wine counts only input that is made inside it.
#include <windows.h>

int main(void) {
    mouse_event(MOUSEEVENTF_MOVE, 1, 1, 0, 0);
    return 0;
}
