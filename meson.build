project(
  'skcldp',
  'c',
  'cython',
  meson_version: '>=1.5',
  # gcc vectorises the row loops only at -O3.
  default_options: ['buildtype=release', 'b_ndebug=if-release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)

# An editable install rebuilds on import, with tools that an isolated build deletes when it ends.
is_editable = meson.project_build_root().startswith(meson.project_source_root() / 'build' / 'cp')
cython = find_program('cython').full_path()
if is_editable and (cython.contains('pip-build-env') or cython.contains('builds-v'))
  error(
    'An editable install must keep its build tools. Activate your environment, then run:\n'
    + '  pip install meson-python Cython ninja\n'
    + '  pip install --no-build-isolation -e ".[test]"',
  )
endif

# A checkout that Python has imported from holds byte code, which does not belong in a wheel.
caches = run_command(
  py,
  '-c',
  'import glob, sys; print(*glob.glob("**/__pycache__", root_dir=sys.argv[1], recursive=True))',
  meson.project_source_root() / 'skcldp',
  check: true,
).stdout().split()

install_subdir(
  'skcldp',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['_kernels'] + caches,
)
subdir('skcldp/_kernels')
