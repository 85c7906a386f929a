// bcryptprimitives.dll, which Windows 10 has and Wine 8 lacks. Rust takes its random numbers from it.

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, (ULONG)size); }
