cc = meson.get_compiler('c')

checked = get_option('boundscheck') ? 'True' : 'False'
cython_args = [
  '-Xboundscheck=' + checked,
  '-Xinitializedcheck=' + checked,
  '-Xwraparound=False',
  '-Xcdivision=True',
  # Without this, importing a kernel turns the GIL back on in a free-threaded Python. It holds
  # while no global and no Kernel changes once it is made: scratch memory belongs to one call.
  '-Xfreethreading_compatible=True',
  '-I' + meson.project_source_root(),  # for the headers
]

# A fused multiply-add rounds differently, so the compiler may not introduce one.
c_args = cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math')
if cc.get_id() == 'msvc' and cc.version().version_compare('<19.30')
  assert(
    host_machine.cpu_family() not in ['arm', 'aarch64'],
    'On Arm, Visual Studio 2022 or newer is needed: older ones fuse multiplications with additions',
  )
endif
# gcc would turn a block's few vector stores into a slower memcpy.
c_args += cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')

# A call left in a row loop stops it from vectorising, so inlining is not the compiler's choice.
if cc.has_function_attribute('always_inline')
  c_args += '-DCYTHON_INLINE=inline __attribute__((always_inline))'
endif

# cpu.pyx asks the processor for exactly these features.
avx2_args = ['-mavx2', '-mfma', '-mbmi', '-mbmi2']
# With its generic tuning, gcc loads an unaligned vector again for each use.
avx2_args += cc.get_supported_arguments('-mtune=skylake-avx512')
isa_args = {
  'baseline': [],
  'avx2': avx2_args,
  'avx512': avx2_args + [
    '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512',
  ],
}
isas = ['baseline']
if host_machine.cpu_family() == 'x86_64' and cc.get_id() in ['gcc', 'clang']
  # On Windows, gcc spills vectors to a stack that it cannot align (GCC bug 54412). An assembler
  # that makes every vector move unaligned avoids the crash; without one, only the baseline is safe.
  spills_unaligned = cc.get_id() == 'gcc' and host_machine.system() in ['windows', 'cygwin']
  unaligned_moves = '-Wa,-muse-unaligned-vector-move'
  if host_machine.system() == 'darwin'
    # Before 12.2, macOS could lose AVX-512's mask registers when it interrupted a thread.
    isas += 'avx2' in get_option('isas') ? ['avx2'] : []
  elif not spills_unaligned
    isas += get_option('isas')
  elif cc.has_argument(unaligned_moves)
    isas += get_option('isas')
    c_args += unaligned_moves
  endif
endif

py.extension_module(
  'cpu', 'cpu.pyx', cython_args: cython_args, install: true, subdir: 'skcldp/_kernels',
)
py.install_sources('__init__.py', 'cpu.pyi', subdir: 'skcldp/_kernels')

kernels = ['distances', 'moments', 'pipeline']
foreach kernel : kernels
  py.install_sources(kernel + '.pyi', subdir: 'skcldp/_kernels')
  foreach isa : isas
    name = kernel + '_' + isa
    py.extension_module(
      name,
      kernel + '.pyx',
      c_args: c_args + isa_args[isa],
      cython_args: cython_args + ['--module-name', 'skcldp._kernels.' + name],
      install: true,
      subdir: 'skcldp/_kernels',
    )
  endforeach
endforeach
