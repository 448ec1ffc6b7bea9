# Functions with every kind of frame, for test_unwind.c. Each takes a function, and calls it.
	.text

	.macro function name
	.globl \name
	.p2align 4
	.seh_proc \name
\name:
	.endm

	.macro save register
	push %\register
	.seh_pushreg %\register
	.endm

	.macro allocate size
	sub $\size, %rsp
	.seh_stackalloc \size
	.endm

# It changes each register that its callers may have for a frame pointer.
function pushes
	.irp register, rbx, rbp, rsi, rdi, r12, r13, r14, r15
	save \register
	.endr
	allocate 40
	.seh_endprologue
	.irp register, rbx, rbp, rsi, rdi, r12, r13, r14, r15
	mov $1, %\register
	.endr
	call *%rcx
	add $40, %rsp
	.irp register, r15, r14, r13, r12, rdi, rsi, rbp, rbx
	pop %\register
	.endr
	ret
	.seh_endproc

# As Microsoft's compiler does, it saves registers in its caller's frame.
function moves
	mov %rbp, 8(%rsp)
	mov %rsi, 32(%rsp)
	save rdi
	allocate 4096
	.seh_savereg %rbp, 4112
	.seh_savereg %rsi, 4136
	mov %r13, 64(%rsp)
	.seh_savereg %r13, 64
	movaps %xmm6, 32(%rsp)
	.seh_savexmm %xmm6, 32
	.seh_endprologue
	xor %ebp, %ebp
	xor %esi, %esi
	xor %r13d, %r13d
	call *%rcx
	mov 64(%rsp), %r13
	mov 4112(%rsp), %rbp
	mov 4136(%rsp), %rsi
	add $4096, %rsp
	pop %rdi
	rep ret
	.seh_endproc

	.macro based register
function based_on_\register
	save \register
	allocate 96
	lea 48(%rsp), %\register
	.seh_setframe %\register, 48
	mov %r14, 80(%rsp)
	.seh_savereg %r14, 80
	.seh_endprologue
	sub $208, %rsp
	and $-64, %rsp
	xor %r14d, %r14d
	call *%rcx
	mov 32(%\register), %r14
	lea 48(%\register), %rsp
	pop %\register
	ret
	.seh_endproc
	.endm
	based rbp
	based rsi
	based r13

# GCC may push after it has set the frame pointer.
function pushes_late
	save rbp
	mov %rsp, %rbp
	.seh_setframe %rbp, 0
	save rsi
	allocate 40
	.seh_endprologue
	xor %esi, %esi
	sub $64, %rsp
	call *%rcx
	lea -8(%rbp), %rsp
	pop %rsi
	pop %rbp
	ret
	.seh_endproc

function large
	mov $600008, %eax
	call ___chkstk_ms
	sub %rax, %rsp
	.seh_stackalloc 600008
	mov %rbp, 590000(%rsp)
	.seh_savereg %rbp, 590000
	.seh_endprologue
	xor %ebp, %ebp
	call *%rcx
	mov 590000(%rsp), %rbp
	add $600008, %rsp
	ret
	.seh_endproc

	.macro tail name, jump:vararg
function \name
	allocate 40
	.seh_endprologue
	lea pushes(%rip), %rax
	add $40, %rsp
	\jump
	.seh_endproc
	.endm
	tail jumps_directly, jmp pushes
	tail jumps_by_register, rex.W jmp *%rax
	tail jumps_by_table, jmp *table(%rip)
	tail jumps_to_leaf, jmp leaf

# None of these jumps leaves the frame.
function jumps_within
	save rbx
	allocate 48
	.seh_endprologue
	lea 1f(%rip), %rax
	jmp *%rax
1:	lea 2f(%rip), %rax
	mov %rax, 32(%rsp)
	lea 32(%rsp), %rax
	jmp *(%rax)
2:	jmp cold_part
back_from_cold:
	add $48, %rsp
	jmp 3f
	int3
3:	pop %rbx
	ret
	.seh_endproc

function cold_part
	.seh_stackalloc 56
	.seh_savereg %rbx, 48
	.seh_endprologue
	call *%rcx
	jmp back_from_cold
	.seh_endproc

# It is entered as if by an interrupt, whose frame the first function makes.
function interrupts
	allocate 40
	.seh_endprologue
	mov %rsp, %rax
	lea interrupted(%rip), %rdx
	mov %rax, 32(%rsp)
	mov %rdx, 8(%rsp)
	jmp handler
	.globl interrupted
interrupted:
	add $40, %rsp
	ret
	.seh_endproc

function handler
	.seh_pushframe code
	allocate 32
	.seh_endprologue
	call *%rcx
	add $32, %rsp
	jmp interrupted
	.seh_endproc

# These have no entry. The second has a frame all the same.
	.p2align 4
leaf:
	nop
	ret

	.globl lacks_entry
lacks_entry:
	push $0
	push $0
	push $0
	add $24, %rsp
	ret

# As in MinGW's modf, the unwind codes do not tell of the pushes. They lead to an old return address.
function pushes_unlisted
	allocate 24
	.seh_endprologue
	lea after_leaf(%rip), %rax
	mov %rax, 8(%rsp)
	movq $1, 16(%rsp)
	push %rax
	sub $8, %rsp
	add $8, %rsp
	pop %rax
	add $24, %rsp
	ret
	.seh_endproc

function calls_irregular
	allocate 40
	.seh_endprologue
	call leaf
after_leaf:
	call lacks_entry
	call pushes_unlisted
	add $40, %rsp
	ret
	.seh_endproc

# The assembler writes neither chained entries nor version 2, so their tables are written out.
	.globl chained, chained_part, lists_epilogues
chained:
	push %rbx
	sub $48, %rsp
	jmp chained_part
chained_end:
	int3
chained_part:
	mov %rbp, 40(%rsp)
	xor %ebp, %ebp
	call *%rcx
	mov 40(%rsp), %rbp
	add $48, %rsp
	pop %rbx
	ret
lists_epilogues:
	sub $40, %rsp
	lea pushes(%rip), %rax
	add $40, %rsp
listed:
	jmp *%rax
	int3
listed_end:

	.section .xdata
	.p2align 2
chained_info:
	.byte 1, 5, 2, 0, 5, 0x52, 1, 0x30
part_info:
	.byte 0x21, 5, 2, 0, 5, 0x54, 5, 0
	.rva chained, chained_end, chained_info
listed_info:
	.byte 2, 4, 3, 0, 2, 0x06, listed_end - listed, 0x06, 4, 0x42, 0, 0

	.section .pdata
	.rva chained, chained_end, chained_info
	.rva chained_part, lists_epilogues, part_info
	.rva lists_epilogues, listed_end, listed_info

	.data
table:
	.quad pushes
