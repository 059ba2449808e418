// Runs a program as its parent. One that Wine starts directly has none, and every program on Windows does.
#include <process.h>

int main(int count, const char *const *words) { return _spawnv(_P_WAIT, words[1], words + 1); }
