# Lets pip build the package, with ROS 2 taken from the ros-jazzy-* wheels of the build environment.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import ament_package, pathlib; print(pathlib.Path(ament_package.__file__).parents[4])"
  OUTPUT_VARIABLE ros_prefix
  OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
list(APPEND CMAKE_PREFIX_PATH "${ros_prefix}")
set(ENV{AMENT_PREFIX_PATH} "${ros_prefix}")
set(PYTHON_INSTALL_DIR "${SKBUILD_PLATLIB_DIR}" CACHE STRING "Where the generated messages go" FORCE)
