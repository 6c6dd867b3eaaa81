from wisecam_bringup.launching import describe


def generate_launch_description():
    return describe("ptz")
