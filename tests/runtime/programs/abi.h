/* The runtime's interface, for programs that are split by hand. Each such program is one file,
 * compiled once for the host and once for each enclave, with ENCLAVE set to its index. */
#ifndef ABI_H
#define ABI_H

#include <stddef.h>
#include <stdint.h>

void cleave_host_enter(uint32_t entry);
void cleave_host_leave(void);
void cleave_host_steer(uint32_t enclave, uint32_t site, uint64_t value);
void cleave_host_send(uint32_t enclave, uint32_t site, uint64_t value);
void cleave_host_send_bytes(uint32_t enclave, uint32_t site, const void *bytes, size_t n);
uint64_t cleave_host_receive(uint32_t enclave, uint32_t site);
void cleave_host_receive_bytes(uint32_t enclave, uint32_t site, void *bytes, size_t n);
void cleave_host_sync(void);
void cleave_host_may_block(uint32_t enclave);
void cleave_host_drain(void);

void cleave_enclave_entry(uint32_t entry);
uint64_t cleave_enclave_receive(uint32_t site);
void cleave_enclave_receive_bytes(uint32_t site, void *bytes, size_t n);
void cleave_enclave_send(uint32_t site, uint64_t value);
void cleave_enclave_send_bytes(uint32_t site, const void *bytes, size_t n);
void cleave_enclave_link_send(uint32_t peer, uint32_t site, uint64_t value);
uint64_t cleave_enclave_link_receive(uint32_t peer, uint32_t site);
void cleave_enclave_witness(uint32_t peer, uint32_t site, uint64_t value);
void cleave_enclave_yield(void);
void cleave_enclave_random(void *bytes, size_t n);
_Noreturn void cleave_enclave_stop(uint32_t reason);

#endif
