"""Is this machine in a poor state for a long job?"""

LOW_BATTERY_PERCENT = 20
HOT_CELSIUS = 95


def under_power_pressure() -> bool:
    """A sensor that cannot be read gives no reason to offload."""
    import psutil

    try:
        battery = psutil.sensors_battery()
        if battery and battery.power_plugged is False and battery.percent <= LOW_BATTERY_PERCENT:
            return True
        # psutil has no temperatures on macOS and Windows.
        chips = psutil.sensors_temperatures().values() if hasattr(psutil, "sensors_temperatures") else ()
        # Unconnected sensors report 127 or more.
        return any(HOT_CELSIUS <= sensor.current < 125 for sensors in chips for sensor in sensors)
    except Exception:
        return False
